//! Tests of client-side prediction: the character that a client controls, over a bad link.

use std::cell::RefCell;
use std::f32::consts::FRAC_PI_2;
use std::rc::Rc;

use glam::{Affine3A, Quat, Vec2, Vec3, vec3};
use ns_collision::BodyKind;
use ns_core::{SERVER, Variable};
use ns_kcc::stock::{Scripted, Speed};
use ns_kcc::{Character, CharacterEvent, Declarations, ExternalEffect, Hook, InputRange, Turning};
use ns_net::{LinkSettings, SceneTree};
use ns_test_levels::Block;

use super::{
    GRAVITY, OWNER, TestPlayer, TestScript, WALK_SPEED, assert_agreed, assert_look, assert_near,
    flat_game, game_with_player, settle,
};
use crate::harness::{BAD_LINK, DELTA, Game};

fn is_landing(event: &CharacterEvent) -> bool {
    matches!(event, CharacterEvent::Landed(_))
}

/// Sets one tick's input for a player that runs back and forth over the stairs and the ramp, while
/// it sprints, jumps and looks round. `phase` makes each player's route different.
fn run_about(player: &TestPlayer, tick: usize, phase: usize) {
    let time = tick as f32;
    let goal =
        vec3((time * 0.03).sin() * 3.0, 0.0, 9.0 * (time * 0.012 + phase as f32).sin().signum());
    player.walk((goal - player.position()).with_y(0.0).normalize());
    let look = player.look();
    player.set_look(look.pitch + 0.01 * (time * 0.7).sin(), look.yaw + 0.03 * (time * 0.11).sin());
    player.character.set_input("sprint", Variable::Bool(tick % 200 < 80)).expect("it is a flag");
    if tick % 97 == 40 + phase {
        player.jump();
    }
}

#[test]
fn running_and_jumping_over_stairs_and_ramps_needs_no_correction() {
    let game = flat_game();
    game.add_level("Stairs", &Block::stairs(vec3(0.0, 0.0, -3.0), 8, 0.18, 0.28, 8.0));
    game.add_level("Ramp", &[Block::ramp(vec3(0.0, 0.0, 7.0), 25_f32.to_radians(), 4.0, 8.0)]);
    let players = [
        TestPlayer::spawn_everywhere(&game, "One", Vec3::ZERO, 2),
        TestPlayer::spawn_everywhere(&game, "Two", Vec3::X, 3),
    ];
    settle(&game);
    for copy in &players[0] {
        copy.node.events.take();
    }

    players[0][1].walk(Vec3::NEG_Z);
    game.wait(DELTA);
    assert!(players[0][1].position().z < 0.0, "input acts on its own tick");
    assert_eq!(players[0][0].position().z, 0.0);

    let owners = [&players[0][1], &players[1][2]];
    let mut highest_ground = 0_f32;
    for tick in 0..3600 {
        for (index, owner) in owners.into_iter().enumerate() {
            run_about(owner, tick, index);
            if owner.character.core().state.data.ground.is_some() {
                highest_ground = highest_ground.max(owner.position().y);
            }
        }
        game.wait(DELTA);
    }
    for owner in owners {
        owner.walk(Vec3::ZERO);
    }
    game.wait(2.0);

    assert!(highest_ground > 1.4, "they climbed");
    // `client` is the owner's peer id, and `observer` is the index of the other client's copy.
    for (copies, client, observer) in [(&players[0], 2, 2), (&players[1], 3, 1)] {
        assert_eq!(game.peer(client).take_corrections(), []);
        assert_agreed(copies, 0.01);
        let look = copies[0].look();
        assert_look(&copies[observer], look.pitch, look.yaw, 0.002);
    }
    let jumps =
        |copy: &TestPlayer| copy.node.count_events(|event| *event == CharacterEvent::Jumped);
    let on_server = &players[0][0];
    assert!(jumps(on_server) > 10);
    for copy in &players[0] {
        assert_eq!(jumps(copy), jumps(on_server));
        assert_eq!(copy.node.count_events(is_landing), on_server.node.count_events(is_landing));
    }
}

#[test]
fn a_zone_starts_and_stops_once_on_every_peer_however_often_it_is_replayed() {
    let game = flat_game();
    game.peer(OWNER).machine.settings.borrow_mut().always_replay = true;
    let zones = game.add_block(
        "Mud",
        BodyKind::Trigger,
        &Block::between([-2.0, 0.0, -3.0], [2.0, 2.0, -5.0]),
    );
    let copies = TestPlayer::spawn_everywhere(&game, "Player", Vec3::ZERO, OWNER);
    for (copy, zone) in copies.iter().zip(&zones) {
        let mud = copy.node.new_processor(Speed::default(), None);
        copy.node.zones.borrow_mut().push((*zone, mud));
    }
    settle(&game);
    copies[1].walk(Vec3::NEG_Z);
    game.wait(4.0);

    for (copy, zone) in copies.iter().zip(zones) {
        assert_eq!(
            copy.node.count_events(|event| *event == CharacterEvent::SourceStarted(zone)),
            1
        );
        assert_eq!(
            copy.node.count_events(|event| *event == CharacterEvent::SourceStopped(zone)),
            1
        );
    }
    assert_eq!(game.peer(OWNER).take_corrections(), []);
}

#[test]
fn a_knock_back_counts_once_while_the_inputs_are_late() {
    let (game, copies) = game_with_player();
    copies[1].node.events.take();
    game.peer(OWNER).machine.is_muted.set(true);
    game.wait(0.3);
    let speed = 6.0;
    let push = copies[0].character.core_mut().add_effect(ExternalEffect::Velocity, Vec3::Y * speed);
    push.expect("it is a velocity");
    let mut rise = 0_f32;
    for tick in 0..90 {
        game.wait(DELTA);
        rise = rise.max(copies[0].position().y);
        game.peer(OWNER).machine.is_muted.set(tick < 6);
    }
    assert!((rise - speed * speed / (2.0 * GRAVITY)).abs() < 0.02, "{rise}");
    assert_eq!(copies[1].node.count_events(is_landing), 1);
    assert_agreed(&copies[..2], 0.001);
}

#[test]
fn every_kind_of_named_input_reaches_the_server() {
    let rotation = Quat::from_rotation_y(1.0);
    let inputs = [
        ("a", Variable::Bool(false), Variable::Bool(true)),
        ("b", Variable::Int(0), Variable::Int(7)),
        ("c", Variable::Float(0.0), Variable::Float(0.25)),
        ("d", Variable::Vector2(Vec2::ZERO), Variable::Vector2(Vec2::new(1.0, -2.0))),
        ("e", Variable::Vector3(Vec3::ZERO), Variable::Vector3(vec3(3.0, 4.0, 5.0))),
        ("f", Variable::String(String::new()), Variable::String("go".to_owned())),
        ("g", Variable::Quaternion(Quat::IDENTITY), Variable::Quaternion(rotation)),
    ];
    let game = flat_game();
    let copies = TestPlayer::spawn_everywhere(&game, "Player", Vec3::ZERO, OWNER);
    // What each copy's processor read in its last move.
    let readings: Vec<_> = copies.iter().map(|_| Rc::new(RefCell::new(Vec::new()))).collect();
    for (copy, reading) in copies.iter().zip(readings.clone()) {
        let mut declarations = Declarations::default();
        for (name, default, _) in &inputs {
            declarations.inputs.declare(name, default.clone());
        }
        let names = inputs.each_ref().map(|(name, ..)| *name);
        let run = Box::new(move |character: &Character| {
            let read = |name| character.core().input(name, None).expect("it is declared");
            reading.replace(names.map(read).to_vec());
        });
        copy.node.add_processor(
            Scripted::default(),
            Some(TestScript { declarations, hook: Hook::Stay, run }),
        );
    }
    settle(&game);
    for (name, _, value) in &inputs {
        copies[1].character.set_input(name, value.clone()).expect("it is of the declared type");
    }
    game.wait(0.5);

    let on_server = readings[0].take();
    assert_eq!(on_server, readings[1].take());
    for (read, (name, _, given)) in on_server.iter().zip(&inputs) {
        match read {
            Variable::Quaternion(read) => assert!(read.angle_between(rotation) < 0.003),
            _ => assert_eq!(read, given, "{name}"),
        }
    }
}

#[test]
fn the_owner_predicts_an_input_as_its_range_clamps_it() {
    let game = Game::new(1, LinkSettings { loss: 0.0, ..BAD_LINK }, 1);
    game.add_level("Ground", &[Block::ground(2000.0)]);
    let copies = TestPlayer::spawn_everywhere(&game, "Player", Vec3::ZERO, OWNER);
    for copy in &copies {
        let mut declarations = Declarations::default();
        declarations.inputs.declare("boost", Variable::Float(1.0));
        declarations.input_ranges.push(("boost".to_owned(), InputRange::Between(0.5, 2.0)));
        let run = Box::new(|character: &Character| {
            let Ok(Variable::Float(boost)) = character.core().input("boost", None) else {
                panic!("it is declared as a float");
            };
            character.core_mut().state.data.kinematic_speed *= boost as f32;
        });
        let hook = Hook::SetKinematicSpeed;
        copy.node.add_processor(Scripted::default(), Some(TestScript { declarations, hook, run }));
    }
    settle(&game);
    copies[1].character.set_input("boost", Variable::Float(100.0)).expect("it is a float");
    copies[1].walk(Vec3::NEG_Z);
    game.wait(2.0);
    assert_near(copies[0].velocity(), Vec3::NEG_Z * 2.0 * WALK_SPEED, 0.01);
    assert_eq!(game.peer(OWNER).take_corrections(), []);
}

#[test]
fn a_teleport_turns_the_players_look_and_is_announced_once() {
    let (game, copies) = game_with_player();
    copies[1].set_look(0.3, 2.0);
    game.wait(0.5);
    assert_look(&copies[0], 0.3, 2.0, 0.001);

    copies[0].edit(|core, _| {
        core.teleport(Vec3::X * 3.0)?;
        core.stop();
        core.face(Vec3::NEG_X, Turning::BodyAndLook);
        Ok(())
    });
    for _ in 0..60 {
        game.wait(DELTA);
        for copy in &copies {
            let x = copy.drawn_position().x;
            assert!(x.abs() < 0.01 || (x - 3.0).abs() < 0.01, "it is drawn in between, at {x}");
        }
    }
    assert_agreed(&copies, 0.01);
    for copy in &copies {
        assert_eq!(copy.node.count_events(|event| *event == CharacterEvent::Teleported), 1);
        assert_look(copy, 0.3, FRAC_PI_2, 0.002);
    }

    // On the owner, turning the node is input.
    let node = &copies[1].node;
    let pose = node.tree.pose(node.id).expect("it is in the tree");
    node.tree.set_pose(node.id, pose * Affine3A::from_rotation_y(0.5));
    game.wait(0.6);
    let facing = copies[2].character.core().state.orientation.facing;
    assert!((facing - (FRAC_PI_2 + 0.5)).abs() < 0.002, "{facing}");
}

#[test]
fn the_server_hands_a_character_to_another_player() {
    let (game, copies) = game_with_player();
    for copy in &copies {
        copy.node.controller_changes.take();
    }
    copies[1].walk(Vec3::X);
    game.wait(1.0);
    copies[0].give_to(3);
    for _ in 0..90 {
        let before: Vec<_> = copies.iter().map(TestPlayer::drawn_position).collect();
        copies[2].walk(Vec3::Z);
        game.wait(DELTA);
        for (copy, before) in copies.iter().zip(before) {
            assert_near(copy.drawn_position(), before, 0.25);
        }
    }
    assert!(copies.iter().all(|copy| copy.node.controller_changes.get() == 1));
    let is_controlled: Vec<_> = copies.iter().map(|copy| copy.is_controlled_here()).collect();
    assert_eq!(is_controlled, [false, false, true]);
    assert_near(copies[1].velocity(), Vec3::Z * WALK_SPEED, 0.05);
}

#[test]
fn a_character_that_is_loaded_before_its_client_has_it_keeps_its_look() {
    let game = flat_game();
    let first = TestPlayer::spawn(&game.peer(SERVER), "First", Vec3::ZERO, SERVER);
    first.set_look(0.3, 1.0);
    game.wait(0.1);
    let saved = first.save().expect("it has a state");
    // The state names its processors by their paths, so the character that loads it takes the same name.
    first.entity.exit();
    first.node.tree.free(first.node.id);

    let copies = TestPlayer::spawn_everywhere(&game, "First", Vec3::ZERO, SERVER);
    copies[0].load(&saved).expect("the state is whole");
    assert_eq!(copies[0].save(), Some(saved), "the host's own character keeps its bits");
    copies[0].give_to(OWNER);
    settle(&game);
    for copy in &copies {
        assert_look(copy, 0.3, 1.0, 0.005);
        assert!((copy.character.core().state.orientation.facing - 1.0).abs() < 0.005);
    }
}

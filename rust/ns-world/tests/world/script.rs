//! What travels of a predicted script. The engine's tests have the rest, with real scripts.

use std::cell::RefCell;
use std::f64::consts::PI;
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use ns_core::{Ease, ObjectId, Tick, Variable};
use ns_kcc::InputRange;
use ns_net::{Audience, Controller, Frame, RemoteInput};
use ns_world::script::{
    InputProperty, NumberKind, PredictedScript, PropertyValue, ScriptDeclarations, ScriptNode,
    ScriptProblem, StateProperty,
};
use ns_world::{Entity, Simulated};

use crate::harness::{BAD_LINK, DELTA, Game, Peer, Tree};

const PASSWORD: &str = "swordfish";
/// In radians per second.
const TURN_RATE: f64 = 3.0;

/// A turret that turns at a steady rate. Its state is a public angle and a private password.
struct Turret {
    declarations: RefCell<Option<ScriptDeclarations>>,
    state: RefCell<[Variable; 2]>,
    inputs: RefCell<[Variable; 3]>,
}

impl Turret {
    fn spawn(peer: &Peer, password: &str) -> Rc<PredictedScript<Self>> {
        let state = |name: &str, is_public, number_kind| StateProperty {
            name: name.to_owned(),
            is_public,
            number_kind,
            is_motion: is_public,
        };
        let inputs = [Variable::Vector3(Vec3::ZERO), Variable::Int(0), Variable::Bool(false)];
        let ranges = [None, Some(InputRange::Between(1.0, 4.0)), None];
        let declare = |(example, range)| InputProperty::new("input", example, range).ok();
        let declarations = ScriptDeclarations {
            state: vec![
                state("angle", true, NumberKind::Radians),
                state("password", false, NumberKind::Linear),
            ],
            inputs: inputs.iter().zip(ranges).filter_map(declare).collect(),
        };
        let script = Rc::new(PredictedScript::new(Self {
            declarations: RefCell::new(Some(declarations)),
            state: RefCell::new([Variable::Float(0.0), Variable::String(password.to_owned())]),
            inputs: RefCell::new(inputs),
        }));
        let node = peer.tree.add(Tree::ROOT, "Turret");
        Entity::enter(&script, &peer.world, node, peer.running_check(node));
        script
    }

    fn angle(&self) -> f64 {
        match self.state.borrow()[0] {
            Variable::Float(angle) => angle,
            _ => f64::NAN,
        }
    }
}

fn wrapped(angle: f64) -> f64 {
    (angle + PI).rem_euclid(2.0 * PI) - PI
}

impl ScriptNode for Turret {
    type Scene = ();

    fn take_new_declarations(&self) -> Option<ScriptDeclarations> {
        self.declarations.take()
    }

    fn read_state(&self, index: usize) -> Option<PropertyValue> {
        Some(PropertyValue::Simple(self.state.borrow()[index].clone()))
    }

    fn write_state(&self, index: usize, value: &PropertyValue) {
        if let PropertyValue::Simple(value) = value {
            self.state.borrow_mut()[index] = value.clone();
        }
    }

    fn read_input(&self, index: usize) -> Option<Variable> {
        Some(self.inputs.borrow()[index].clone())
    }

    fn write_input(&self, index: usize, value: &Variable) {
        self.inputs.borrow_mut()[index] = value.clone();
    }

    fn run_tick(&self, delta: f32, _checks_variables: bool) {
        let angle = wrapped(self.angle() + TURN_RATE * f64::from(delta));
        self.state.borrow_mut()[0] = Variable::Float(angle);
    }

    fn report(&self, problem: ScriptProblem) {
        panic!("{problem}");
    }

    fn new_seed(&self) -> u64 {
        1
    }

    // A turret has no node in space, and spawns nothing.
    fn emit_event(&self, _: &str, _: &[PropertyValue]) {}
    fn controller_changed(&self) {}
    fn set_pose(&self, _: Affine3A) {}
    fn draw_with_gap(&self, _: Option<Ease>) {}
    fn publish_bodies(&self, _: Option<Tick>) {}
    fn set_active(&self, _: bool) {}
    fn free(&self) {}

    fn pose(&self) -> Option<Affine3A> {
        None
    }

    fn holder(&self) -> Option<ObjectId> {
        None
    }

    fn file_of(&self, (): &()) -> Option<String> {
        None
    }

    fn instantiate(&self, (): &(), _: &str, _: Affine3A) -> Option<Rc<PredictedScript<Self>>> {
        None
    }
}

#[test]
fn the_public_state_has_no_trace_of_a_private_property() {
    let game = Game::new(0, BAD_LINK, 0);
    let turret = Turret::spawn(&game.peer(1), PASSWORD);
    let holds_password = |audience| {
        let frame = turret.encode_state(audience).expect("a script always has a state");
        frame.bytes.windows(PASSWORD.len()).any(|bytes| bytes == PASSWORD.as_bytes())
    };
    assert!(holds_password(Audience::Owner));
    assert!(!holds_password(Audience::Public));
}

#[test]
fn whatever_a_client_sends_each_input_keeps_its_type_and_its_range() {
    let game = Game::new(0, BAD_LINK, 0);
    let turret = Turret::spawn(&game.peer(1), PASSWORD);
    let encoded = |values: &[Variable]| postcard::to_stdvec(values).expect("it is plain data");
    let forged_bytes = [
        Vec::new(),
        vec![0xff; 40],
        encoded(&[Variable::Int(i64::MAX), Variable::Bool(true)]),
        encoded(&[Variable::Int(i64::MIN), Variable::Float(f64::NAN)]),
        encoded(&[Variable::String("x".repeat(999)), Variable::Int(1)]),
    ];
    for bytes in forged_bytes {
        for words in [vec![], vec![i32::MAX; 9], vec![i32::MIN, 5]] {
            let frame = Frame { words, bytes: bytes.clone(), ..Frame::default() };
            turret.step_as_authority(Some(RemoteInput { frame, ..RemoteInput::default() }), DELTA);
            let inputs = turret.node.inputs.borrow();
            let is_allowed = matches!(
                *inputs,
                [Variable::Vector3(aim), Variable::Int(1..=4), Variable::Bool(_)]
                    if aim.length() <= 1.0 + 1e-6
            );
            assert!(is_allowed, "{inputs:?}");
        }
    }
}

#[test]
fn an_observer_sees_a_steady_turn_through_every_angle_while_the_owner_is_never_corrected() {
    for seed in 0..20 {
        let game = Game::new(2, BAD_LINK, seed);
        let password_on = |peer: &Peer| if peer.id == 1 { PASSWORD } else { "" };
        let turrets: Vec<_> =
            game.peers().iter().map(|peer| Turret::spawn(peer, password_on(peer))).collect();
        turrets[0].set_controller_peer(Controller::new(2).expect("it is a peer's id"));
        game.wait(3.0);
        game.peer(2).take_corrections();

        for _ in 0..300 {
            let before = turrets[2].node.angle();
            game.wait(DELTA);
            let turn = wrapped(turrets[2].node.angle() - before);
            // The view tick runs up to 4% fast or slow.
            let error = turn / (TURN_RATE * f64::from(DELTA)) - 1.0;
            assert!(error.abs() < 0.05, "seed {seed}: {turn}");
        }
        assert_eq!(game.peer(2).take_corrections(), [], "seed {seed}");
        let knows_password = |index: usize| {
            turrets[index].node.state.borrow()[1] == Variable::String(PASSWORD.into())
        };
        assert!(knows_password(1) && !knows_password(2));
    }
}

extends NetworkTest
## Each rule of the random play can fail: in an idle town, something is broken on purpose.

const Game := preload("game.gd")
const Thing := preload("thing.gd")
const SEED := 7

var _game: Game


func test_a_body_that_speeds_up_or_rises_by_itself_has_energy_from_nowhere():
	await _start([self], [0])
	_thing("Crate0").on(0).linear_velocity = Vector3.LEFT * 3.0
	_thing("Crate4").on(0).gravity_scale = -1.0
	_thing("Crate4").on(0).sleeping = false
	_player().on(0).add_external_velocity(Vector3.UP * 30.0)
	await seconds(0.5)
	_check_found("energy", ["Crate0 went from 0.0 to", "Crate4 has gained", "Player8 went from"])


func test_a_thing_in_a_wall_or_beyond_one_is_noticed():
	await _start([self], [0])
	_thing("Crate0").on(0).position = Vector3(-60, 0.5, 2)
	_thing("Crate1").on(0).freeze = true
	_thing("Crate1").on(0).position = Vector3(0, 0.5, -36)
	_player().on(0).active = false
	_game.towns[0].add_child(Level.box(Vector3.ONE, _player().centre))
	await seconds(1.2)
	var faults := ["Crate0 has left the town", "Crate0 went through TownWall"]
	_check_found("solids", faults + ["Crate1 is inside ThinWall", "Player8 is inside"])


func test_a_record_of_a_seat_that_is_wrong_is_noticed():
	await _start([self], [0])
	_thing("Kart3").seat_on(0).occupant = _player().on(0)
	_thing("Hatchback2").on(0).controller_peer = 1
	_player().on(0).visual.hide()
	await seconds(0.2)
	_check_found("seats", ["NsDriverSeat.driver", "controller_peer", "whether the model is shown"])


func test_a_player_who_cannot_act_is_noticed():
	await _start([self], [0, 0])
	_player().on(0).active = false
	_player().on(0).interaction.state = NsInteractionComponent.STATE_DISABLED
	_game.bots[0].direction = Vector3.BACK
	var car := _thing("Hatchback2")
	_game.bots[1].pawn().attach_to(car.seat_on(0).drive.seat)
	await ticks(5)
	car.on(0).controller_peer = NsVehicle.CONTROLLER_NONE
	_game.bots[1].asked_out_on = _game.tick
	await seconds(3.2)
	_check_found("can_act", ["room to walk", "cannot use", "does not control", "has had no answer"])


func test_a_client_that_differs_from_the_server_is_noticed():
	delay = 0.02
	await serve(1)
	await _start(roots, [1])
	_thing("Crate0").on(1).get_node("Network").free()
	_thing("Crate0").on(1).position.x += 0.2
	_thing("Door0").on(1).rotation.y = 1.0
	_thing("Crate1").on(1).free()
	await seconds(4.5)
	_check_found("convergence", ["Crate0 is 0.20 m", "Door0 is turned", "Crate1 does not exist"])


func test_a_warning_is_reported_with_the_seed_the_tick_and_the_last_actions():
	await _start([self], [0])
	expect_error("Kart3 squeaks")
	push_warning("Kart3 squeaks")
	var heading := "seed %d, offline, tick %d: clean_log: Kart3 squeaks" % [SEED, _game.tick + 1]
	await ticks(2)
	_check_found("clean_log", [heading, "Kart3, at (", "tick 0: is spawned"])


func _start(peer_roots: Array, player_peers: Array):
	_game = add(Game.new())
	_game.is_playing = false
	_game.start(peer_roots, player_peers, SEED)
	await seconds(0.5)
	check_eq(_game.faults, [], "before anything is broken")


func _thing(title: String) -> Thing:
	return _game.thing_of(_game.towns[0].get_node(title))


func _player() -> Thing:
	return _game.bots[0].player


func _check_found(rule: String, phrases: Array):
	var faults := _game.faults.filter(func(fault): return fault.rule == rule)
	var text := "\n".join(faults.map(func(fault): return fault.text))
	for phrase in phrases:
		check(phrase in text, '"%s" is not in: %s' % [phrase, text])

extends "rig.gd"
## Scripts that nobody controls, and the characters and wheels that meet them.

const Garage := preload("../vehicle/garage.gd")
const LIFT := """
var time := 0.0
func _predicted_tick(delta):
	time += delta
	position = Vector3(2.0 * sin(time), 0.05 * sin(2.0 * time) - 0.4, 0.0)
	rotation.y = 0.5 * sin(0.7 * time)
"""
const HAMMER := """
var time := 0.0
func _predicted_tick(delta):
	time += delta
	position.x = 3.0 * cos(1.2 * time)
"""


func _mover(source: String, size: Vector3) -> Node3D:
	var body := scripted(source, ["time", "position", "rotation"], [], "AnimatableBody3D")
	body.add_child(Level.collider(size))
	NsPredicted.of(body).controller_peer = NsPredicted.CONTROLLER_NONE
	return body


## Walks a player to and fro over a lift, with jumps. Returns its client's corrections.
func _cross_lift(always_replay: bool) -> Array:
	await serve(1)
	network(1).always_replay = always_replay
	everywhere("Ground", Level.ground)
	var lifts := everywhere("Lift", _mover.bind(LIFT, Vector3(8, 1, 5)))
	var players := everywhere("Player", player.bind(1, Vector3(0, 0, 6)))
	await settle()
	check(lifts[1].time > lifts[0].time + 0.05, "the client's lift is ahead of the server's")
	var corrections := record(network(1).corrected)
	var ticks_on_lift := 0
	for tick in 420:
		var is_standing := tick % 140 >= 50 and tick % 140 < 80
		var heading := Vector3.FORWARD if tick % 280 < 140 else Vector3.BACK
		players[1].set_input_direction(Vector3.ZERO if is_standing else heading * 0.8)
		if tick % 110 == 70:
			players[1].jump()
		await ticks(1)
		ticks_on_lift += int(players[0].is_on_floor() and players[0].position.y > 0.03)
	check_between(ticks_on_lift, 60, 360, "the player has been on the lift, and off it")
	return corrections


func test_walking_and_jumping_on_and_off_a_lift_is_never_corrected():
	check_eq(await _cross_lift(false), [])


func test_a_replay_meets_the_lift_as_the_live_tick_did():
	check_eq(await _cross_lift(true), [])


func test_a_hammer_pushes_a_player_with_no_correction():
	await serve(1)
	everywhere("Ground", Level.ground)
	everywhere("Hammer", _mover.bind(HAMMER, Vector3(1, 4, 2)))
	var players := everywhere("Player", player.bind(1, Vector3(0, 0, 3)))
	await settle()
	var corrections := record(network(1).corrected)
	players[1].set_input_direction(Vector3.FORWARD)
	while players[1].position.z > 0.8:
		await ticks(1)
	players[1].set_input_direction(Vector3.ZERO)
	await seconds(4.0)
	check(absf(players[0].position.x) > 3.0)
	check_eq(corrections, [])


func test_a_car_that_stands_on_a_lift_rises_with_it_on_its_drivers_machine():
	await serve(1)
	var source := "var time := 0.0\nfunc _predicted_tick(delta):\n\ttime += delta\n"
	source += "\tposition.y = 0.5 - cos(time)"
	var lifts := everywhere("Lift", _mover.bind(source, Vector3(12, 1, 12)))
	var cars := everywhere("Car", func(): return Garage.on_wheels(NsVehicle.new()))
	cars[0].controller_peer = id(1)
	await settle()
	var corrections := record(network(1).corrected)
	var height: float = cars[1].position.y - lifts[1].position.y
	for tick in 180:
		await ticks(1)
		check_near(cars[1].position.y - lifts[1].position.y, height, 0.05)
	check_eq(corrections, [])


func test_a_lift_that_the_server_has_set_back_takes_its_rider_along():
	await serve(1)
	var lifts := everywhere("Lift", _mover.bind(LIFT, Vector3(20, 1, 20)))
	var players := everywhere("Player", player.bind(1, Vector3(1, 0.2, 1)))
	await settle()
	var place_on_lift: Vector3 = lifts[0].to_local(players[0].position)
	lifts[0].time -= 0.05
	await seconds(1.0)
	var corrections := record(network(1).corrected)
	await seconds(1.0)
	check_near(lifts[1].to_local(players[1].position), place_on_lift, 0.01)
	check_eq(corrections, [])

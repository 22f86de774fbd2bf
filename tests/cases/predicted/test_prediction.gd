extends "rig.gd"
## What each peer has of a predicted script, and what it must not have.

const Garage := preload("../vehicle/garage.gd")
const DICE := """
var roll := false
var rolls := []
var replays := 0
func _predicted_tick(_delta):
	if $NsPredicted.is_resimulating():
		replays += 1
	if roll:
		rolls.append($NsPredicted.randi())
		$NsPredicted.emit_once(&"rolled", [rolls.size()])
"""
const SHOUTING := """
func _get_input_defaults():
	return {shout = false}
func _prepare_data(kcc, data):
	if data.get_input(&"shout"):
		var predicted := NsPredicted.of(kcc)
		var ground := predicted.intersect_ray(kcc.position + Vector3.UP, kcc.position + Vector3.DOWN)
		predicted.emit_once(&"shouted", [predicted.randi(), ground.position])
		var scene := load("res://addons/ns_gameplay/examples/predicted/grenade.tscn")
		predicted.spawn(scene, Transform3D(Basis(), Vector3.ONE * 50))
"""
const BOOSTER := """
var boost := false
func _predicted_tick(_delta):
	if boost:
		get_parent().add_force(Vector3.FORWARD * get_parent().mass * 15.0)
"""
const HONKING := """extends NsVehicle
func _vehicle_step(_delta):
	if get_custom_input(0) > 0.5:
		NsPredicted.of(self).emit_once(&"honked", [NsPredicted.of(self).randi()])
"""


func _dice() -> Node:
	var host := scripted(DICE, ["rolls"], ["roll"], "Node")
	NsPredicted.of(host).controller_peer = id(1)
	return host


func _with_helper(node: Node) -> Node:
	place(node, "NsPredicted", NsPredicted.new)
	return node


func test_the_controller_predicts_and_the_others_interpolate():
	await serve()
	var drones := everywhere("Drone", drone.bind(id(1)))
	await settle()
	var corrections := record(network(1).corrected)
	check_eq(
		drones.map(func(it): return NsPredicted.of(it).is_controlled_here()), [false, true, false]
	)
	drones[0].thrust = Vector3.UP
	drones[2].thrust = Vector3.UP
	drones[1].thrust = Vector3.RIGHT
	await ticks(1)
	check(drones[1].position.x > 0.0 and drones[0].position.x == 0.0)
	await ticks(14)
	drones[1].thrust = Vector3.ZERO
	await seconds(0.6)
	for tick in 60:
		var before: Vector3 = drones[2].position
		await ticks(1)
		check_near((drones[2].position - before) * 60.0, Vector3(5, 0, 0), 0.25)
	check_near(drones[0].velocity, Vector3(5, 0, 0), 0.001)
	check_eq(corrections, [])


func test_others_see_a_stop_and_a_teleport_as_they_are():
	await serve(1)
	var drones := everywhere("Drone", drone)
	drones[0].velocity = Vector3.RIGHT
	await settle()
	drones[0].velocity = Vector3.ZERO
	await seconds(1.0)
	var stop: Vector3 = drones[0].position
	check_eq(drones[1].position, stop)
	drones[0].position.y = 100.0
	for tick in 40:
		await ticks(1)
		check(drones[1].position.y in [0.0, 100.0])
	check_eq(drones[1].position, stop + Vector3.UP * 100.0)


func test_a_variable_reaches_other_players_only_if_it_is_public():
	await serve()
	var build := func():
		var host := drone(id(1))
		NsPredicted.of(host).public_properties = ["velocity"]
		return host
	var drones := everywhere("Drone", build)
	await settle()
	drones[0].fuel = 7.0
	drones[0].velocity = Vector3.UP
	await seconds(0.7)
	check_eq(drones.map(func(it): return it.fuel), [7.0, 7.0, 10.0])
	check_eq(drones[2].velocity, Vector3.UP)


func test_an_item_is_private_and_hidden_with_its_character():
	await serve()
	everywhere("Ground", Level.ground)
	var players := everywhere("Player", carrying.bind(1, drone))
	var items := items_of(players)
	await settle()
	items[0].fuel = 7.0
	players[0].controller_peer = KCC.CONTROLLER_NONE
	await seconds(0.7)
	check_eq(items[2].fuel, 10.0, "a character with no player keeps its secrets")
	network(0).visibility_filter = func(peer, node): return peer != id(2) or node != players[0]
	await seconds(0.5)
	items[0].position.x = 3.0
	await seconds(0.7)
	check_eq(items.map(func(item): return item.position.x), [3.0, 3.0, 0.0])


func test_the_server_enforces_its_own_range():
	await serve(1)
	var drones := everywhere("Drone", drone.bind(id(1)))
	NsPredicted.of(drones[1]).input_ranges = {thrust = 100.0}
	await settle()
	drones[1].thrust = Vector3.RIGHT * 100.0
	await ticks(30)
	drones[1].thrust = Vector3.ZERO
	await seconds(0.7)
	check_near(drones[0].velocity, Vector3(10, 0, 0), 0.01)
	check_near(drones[1].velocity, Vector3(10, 0, 0), 0.01)


func test_a_correction_is_reported_once_and_eased():
	await serve(1)
	var drones := everywhere("Drone", drone.bind(id(1)))
	await settle()
	var corrections := record(network(1).corrected)
	var mesh: Node3D = drones[1].get_node("Mesh")
	drones[0].position.x = 1.0
	var largest_step := 0.0
	for tick in 120:
		var before := mesh.global_position.x
		await ticks(1)
		largest_step = maxf(largest_step, absf(mesh.global_position.x - before))
	check_eq(corrections.map(func(it): return [it[0].node, it[0].field]), [[drones[1], "position"]])
	check_between(largest_step, 0.01, 0.25)
	check_eq([drones[1].position.x, mesh.transform], [1.0, Transform3D.IDENTITY])


func test_events_and_random_numbers_are_the_same_however_often_a_tick_is_replayed():
	await serve()
	var dice := everywhere("Dice", _dice)
	expect_error('_predicted_tick changes "replays"')
	network(1).always_replay = true
	await settle()
	var corrections := record(network(1).corrected)
	var heard := record_events(dice)
	for tick in 60:
		dice[1].roll = tick % 3 == 0
		await ticks(1)
	var predicted_rolls: Array = dice[1].rolls.duplicate()
	await seconds(0.7)
	check(dice[1].replays > 100)
	check_eq(dice[0].rolls, predicted_rolls)
	check(predicted_rolls[0] != predicted_rolls[1])
	for index in 3:
		check_eq(heard[index], range(1, 21).map(func(number): return [&"rolled", [number]]))
	check_eq(corrections, [])

	var late := place(join(), "Dice", _dice)
	var heard_late := record(NsPredicted.of(late).event)
	await settle()
	NsPredicted.of(dice[0]).emit_once(&"reset")
	await seconds(0.7)
	check_eq(heard_late, [[&"reset", []]], "a late joiner hears only of new events")
	check_eq(heard[1].slice(20), [[&"reset", []]], "the owner hears of the server's own")


func test_control_passes_to_another_client():
	await serve()
	var drones := everywhere("Drone", drone.bind(id(1)))
	await settle()
	var changes := record(NsPredicted.of(drones[2]).controller_changed)
	NsPredicted.of(drones[0]).controller_peer = id(2)
	await seconds(0.7)
	check_eq([changes.size(), NsPredicted.of(drones[1]).controller_peer], [1, id(2)])
	drones[1].thrust = Vector3.LEFT
	drones[2].thrust = Vector3.UP
	await seconds(0.7)
	check(drones[1].position.y > 0.0 and drones[0].position.x == 0.0)
	expect_error("setting controller_peer has no effect on a client")
	NsPredicted.of(drones[1]).controller_peer = id(1)
	expect_error("emit_once() has no effect on a client")
	NsPredicted.of(drones[2]).emit_once(&"cheered")


func test_peers_with_other_lists_are_told():
	await serve(1)
	var drones := everywhere("Drone", drone.bind(id(1)))
	NsPredicted.of(drones[1]).state_properties = ["position", "fuel"]
	expect_error("the server's copy has other state_properties")
	await settle()


func test_a_processor_spawns_emits_draws_and_casts():
	await serve()
	everywhere("Ground", Level.ground)
	var players := everywhere("Player", func(): return _with_helper(player(1)))
	for kcc in players:
		kcc.processors.append(processor(SHOUTING))
	network(1).always_replay = true
	await settle()
	var corrections := record(network(1).corrected)
	var heard := record_events(players)
	for tick in 12:
		players[1].set_input(&"shout", tick % 4 == 0)
		await ticks(1)
	check_eq([heard[1].size(), spawned(1).size()], [3, 3])
	await seconds(1.0)
	check_eq(heard[0], heard[1])
	check_eq(heard[2], heard[1])
	check_eq(range(3).map(func(index): return spawned(index).size()), [3, 3, 3])
	check_eq(corrections, [])


func test_a_vehicles_step_emits_and_draws():
	await serve()
	everywhere("Ground", Level.ground)
	var build := func(): return _with_helper(Garage.on_wheels(script_from(HONKING).new()))
	var cars := everywhere("Car", build)
	cars[0].controller_peer = id(1)
	network(1).always_replay = true
	await settle()
	var heard := record_events(cars)
	for tick in 12:
		cars[1].set_custom_input(0, float(tick % 4 == 0))
		await ticks(1)
	check_eq(heard[1].size(), 3)
	await seconds(1.0)
	check_eq(heard[0], heard[1])
	check_eq(heard[2], heard[1])


func test_a_script_under_a_vehicle_pushes_it_with_no_correction():
	await serve(1)
	everywhere("Ground", Level.ground)
	var cars := everywhere("Car", func(): return Garage.on_wheels(NsVehicle.new()))
	var boosters := cars.map(place.bind("Booster", scripted.bind(BOOSTER, [], ["boost"])))
	cars[0].controller_peer = id(1)
	network(1).always_replay = true
	await settle()
	var corrections := record(network(1).corrected)
	boosters[1].boost = true
	await seconds(1.0)
	check(cars[0].linear_velocity.length() > 5.0)
	check_eq(corrections, [])

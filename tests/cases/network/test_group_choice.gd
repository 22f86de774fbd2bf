extends GroupTest
## What a client predicts, and what it leaves in the past.

const BUOY := """extends RigidBody3D
func _physics_process(_delta):
	if multiplayer.is_server():
		apply_central_force(Vector3.UP * mass * (9.8 + 4.0 * (3.0 - position.y)))
"""


func _group(index := 1) -> Array:
	return network(index).get_predicted_group().map(func(node): return str(node.name))


func _lift(position: Vector3) -> AnimatableBody3D:
	var body := AnimatableBody3D.new()
	body.position = position
	body.sync_to_physics = false
	body.add_child(Level.collider(Vector3(3, 0.2, 3)))
	body.add_child(NsNetworkBody.new(), true)
	return body


func test_the_nearest_bodies_fill_the_group():
	await serve_road(1)
	network(1).max_predicted_bodies = 2
	var crates := [3, 1, 2, 40].map(
		func(x): return everywhere("Crate%d" % x, crate.bind(Vector3(x, 0.4, 0)))
	)
	everywhere("Player", pedestrian.bind(1))
	await settle()
	check_eq(_group(), ["Crate1", "Crate2", "Player"])
	check_eq(crates.map(func(copies): return copies[1].freeze), [true, false, false, true])
	check_eq(_group(0), [], "a server predicts nothing")
	network(1).max_predicted_bodies = 0
	await seconds(0.5)
	check_eq(_group(), ["Player"])
	check(crates.all(func(copies): return copies[1].freeze))


func test_a_body_stays_in_the_past_if_the_client_could_not_simulate_it():
	await serve_road(1)
	var beside := func(crate_name, z): return everywhere(crate_name, crate.bind(Vector3(1, 0.4, z)))
	for body in beside.call("Interpolated", -1.5):
		body.get_child(1).timing = NsNetworkBody.TIMING_INTERPOLATE
	for body in beside.call("OnOtherLayers", -0.5):
		body.collision_layer = 2
	beside.call("FrozenOnServer", 0.5)[0].freeze = true
	for body in beside.call("Jointed", 1.5):
		var joint := PinJoint3D.new()
		joint.node_a = body.get_path()
		joint.position = body.position
		body.add_sibling(joint)
	for kcc in everywhere("Player", pedestrian.bind(1)):
		kcc.collision_layer = 4
	await settle()
	check_eq(_group(), ["Player"])


func test_a_body_that_the_server_holds_up_does_not_fall_on_a_client():
	await serve_road(1)
	var build := func():
		var body := crate(Vector3(1, 3.3, 0))
		body.set_script(script_from(BUOY))
		body.can_sleep = false
		return body
	var buoys := everywhere("Buoy", build)
	await settle()
	everywhere("Player", pedestrian.bind(1))
	await seconds(1.0)
	var heights := []
	await watch_for(14.0, func(): heights.append(buoys[1].position.y))
	check_between(heights.min(), 2.68, 3.0)
	for at in range(1, heights.size()):
		check_near(heights[at], heights[at - 1], 0.025)


func test_a_door_does_not_overshoot_and_a_lift_does_so_only_once():
	await serve_road(1)
	var doors := everywhere("Door", _lift.bind(Vector3(2, 1, 0)))
	var lifts := everywhere("Lift", _lift.bind(Vector3(0, 0.1, 0)))
	everywhere("Player", pedestrian.bind(1, Vector3(0, 0.2, 0)))
	await settle()
	var move := func(time):
		doors[0].position.z = clampf(2.0 * pingpong(time, 1.5) - 0.5, 0.0, 2.0)
		lifts[0].position.y = 0.1 + clampf(2.0 * pingpong(time, 4.0) - 1.0, 0.0, 6.0)
	var overshoots := [0.0, 0.0]
	var watch := func():
		overshoots[0] = maxf(overshoots[0], absf(doors[1].position.z - 1.0) - 1.0)
		overshoots[1] = maxf(overshoots[1], absf(lifts[1].position.y - 3.1) - 3.0)
	await watch_for(8.0, watch, move)
	check_between(overshoots[1], 0.0, 0.7, "the lift's first stop")
	overshoots[1] = 0.0
	await watch_for(8.0, watch, move)
	check_between(overshoots.max(), 0.0, 0.04, str(overshoots))


func test_others_are_not_predicted_for_long_when_snapshots_stop():
	await serve_road()
	var cars := everywhere("Car", car.bind(1))
	var others := everywhere("Other", car.bind(2, Vector3(4, 0, 0)))
	await settle()
	cars[1].throttle = 0.5
	others[2].throttle = 0.5
	await seconds(2.0)
	check_eq(_group(), ["Car", "Other"])
	links[1].loss = 1.0
	await seconds(1.0)
	check_eq(_group(), ["Car"])
	links[1].loss = loss
	others[2].throttle = 0.0
	others[2].handbrake = 1.0
	await stop(cars[1])
	check_agreed(cars, 0.01)
	check_agreed(others, 0.01)


func test_a_member_can_be_hidden_or_freed_at_any_time():
	await serve_road(1)
	var is_shown := [true]
	network(0).visibility_filter = func(_peer, node): return node.name != "Secret" or is_shown[0]
	var secrets := everywhere("Secret", crate.bind(Vector3(1, 3, 0)))
	var doomed := everywhere("Doomed", crate.bind(Vector3(-1, 0.4, 0)))
	var cars := everywhere("Car", car.bind(0, Vector3(0, 0, -3)))
	everywhere("Player", pedestrian.bind(1))
	await settle()
	check_eq(_group(), ["Secret", "Doomed", "Car", "Player"])
	for body in [secrets[0], doomed[0], cars[0]]:
		body.linear_velocity = Vector3.UP * 5.0
	await seconds(0.4)
	is_shown[0] = false
	for node in doomed + cars:
		node.free()
	await seconds(0.5)
	check_eq(_group(), ["Player"])
	check(secrets[1].freeze and not secrets[1].visible)
	is_shown[0] = true
	await seconds(3.0)
	check_eq(_group(), ["Secret", "Player"])
	check_agreed(secrets, 0.005)


func test_leaning_on_a_parked_car_is_corrected_by_millimetres_at_most():
	await serve_road(1)
	var cars := everywhere("Car", hatchback.bind(0, Vector3(2, 0, 0)))
	cars[0].controller_peer = NsVehicle.CONTROLLER_NONE
	var copies := everywhere("Player", pedestrian.bind(1))
	for kcc in copies:
		kcc.processors.append(KCCPushProcessor.new())
	await settle()
	await seconds(2.0)
	var corrections := record(network(1).corrected)
	copies[1].set_input_direction(Vector3.RIGHT)
	await seconds(3.0)
	print("leaning: ", sizes(corrections))
	check(copies[0].position.x > 0.5 and copies[0].position.x < 1.0)
	check(sizes(corrections).all(func(size): return size < 0.005), str(sizes(corrections)))


func test_a_predicted_neighbour_keeps_its_private_variables():
	await serve_road()
	var copies := everywhere("Neighbour", pedestrian.bind(2, Vector3(0.8, 0, 0)))
	everywhere("Player", pedestrian.bind(1))
	for kcc in copies:
		kcc.processors.append(processor("func _get_state_defaults(): return {secret = 0}"))
	await settle()
	copies[0].data.set_state(&"secret", 7, copies[0].processors[-1])
	await settle()
	check_eq(_group(), ["Neighbour", "Player"])
	check_eq(
		copies.map(func(kcc): return kcc.data.get_state(&"secret", kcc.processors[-1])), [7, 0, 7]
	)

extends TrafficTest
## What a vehicle carries and tows, and a vehicle that is carried.

const TRUCK := preload("res://addons/ns_gameplay/vehicles/truck.tscn")


func _flatbed() -> NsVehicle:
	var truck := car(1)
	truck.mass = 4000.0
	place(truck, "Seat", Marker3D.new).position = Vector3(0.4, 0.3, -1.2)
	return truck


func _ride(layer: int):
	await serve_road()
	var trucks := everywhere("Truck", _flatbed)
	var driver := everywhere("Driver", player.bind(1, Vector3(5, 0, 0)))
	var rider := everywhere("Rider", player.bind(2, Vector3(0, 1.0, 1.0)))
	for kcc in driver + rider:
		kcc.collision_layer = layer
	await settle()
	driver[0].attach_to(trucks[0].get_node("Seat"))
	await seconds(2.0)
	var offset := func(at, copies):
		var kcc: KCC = copies[at]
		# A standing capsule stays upright as the truck rolls, and turns about its lower end's centre.
		var lift := Vector3.ZERO if kcc.get_seat() else Vector3.UP * kcc.radius
		return trucks[at].to_local(kcc.visual.global_position + lift)
	var starts := [offset.call(0, driver), offset.call(0, rider)]
	var errors := [[0.0, 0.0, 0.0], [0.0, 0.0, 0.0]]
	var watch := func():
		for at in 3:
			for who in 2:
				var error: float = offset.call(at, [driver, rider][who]).distance_to(starts[who])
				errors[who][at] = maxf(errors[who][at], error)
	await slalom(trucks[1], 15.0, 6.0, watch)
	# A shove that the driver cannot foresee.
	trucks[0].add_impulse(Vector3.RIGHT * trucks[0].mass)
	await slalom(trucks[1], 15.0, 4.0, watch)
	print("riders: seated %s, standing %s" % errors)
	check_near(trucks[0].speed, 15.0, 1.0)
	check(errors[0].max() < 0.001, "seated: %s" % [errors[0]])
	check(errors[1][0] < 0.01 and errors[1][2] < 0.01, "standing: %s" % [errors[1]])
	check(errors[1][1] < 0.02, "standing, on the driver's screen: %s" % errors[1][1])


func test_riders_keep_their_places_on_a_driven_truck():
	await _ride(0)


func test_solid_riders_keep_their_places_too():
	await _ride(1)


func _tow(build: Callable):
	await serve_road()
	var scenes := everywhere("Rig", build)
	var trucks := scenes.map(func(it): return it.get_node("Truck"))
	var trailers := scenes.map(func(it): return it.get_node("Trailer"))
	trucks[0].controller_peer = id(1)
	await settle()
	await seconds(1.0)
	var corrections := record(network(1).corrected)
	var gaps := [0.0, 0.0, 0.0]
	var watch := func():
		for at in 3:
			var ends := [trucks[at].to_global(Vector3(0, 0.85, 3.5))]
			ends.append(trailers[at].to_global(Vector3(0, 0.85, -4.1)))
			gaps[at] = maxf(gaps[at], ends[0].distance_to(ends[1]))
	network(1).always_replay = true
	await slalom(trucks[1], 15.0, 12.0, watch)
	var distances := sizes(corrections)
	print("trailer: corrections of %s m; gaps at the hitch %s" % [distances, gaps])
	check(trucks[0].speed > 10.0)
	check_eq(corrections, [])
	check(gaps.max() < gaps[0] + 0.03, str(gaps))
	for truck in trucks:
		var wheel: NsVehicleSuspension = truck.get_node("TrailerLeft")
		check_near(wheel.spin * wheel.wheel_radius, trucks[0].speed, 1.0)
	await stop(trucks[1])
	check_agreed(trucks, 0.01)
	check_agreed(trailers, 0.01)
	return scenes


func test_a_trailer_is_predicted_with_its_truck_and_follows_alone_once_unhitched():
	var scenes: Array = await _tow(TRUCK.instantiate)
	for scene in scenes:
		scene.get_node("Hitch").free()
	scenes[0].get_node("Trailer").position.x += 10.0
	network(1).max_predicted_bodies = 0
	await seconds(3.0)
	check_agreed(scenes.map(func(it): return it.get_node("Trailer")), 0.01)
	check(scenes[1].get_node("Trailer").freeze)
	scenes[0].get_node("Trailer").linear_velocity = scenes[0].get_node("Trailer").basis.z * 9.0
	var fastest := 0.0
	for tick in 60:
		await ticks(1)
		fastest = maxf(fastest, -scenes[1].get_node("Truck/TrailerLeft").spin)
	check(fastest > 5.0, "its wheels roll")


func test_a_trailer_on_a_hinge_needs_no_network_body():
	var build := func():
		var scene := TRUCK.instantiate()
		scene.get_node("Trailer/NsNetworkBody").free()
		var pin: PinJoint3D = scene.get_node("Hitch")
		var hinge := HingeJoint3D.new()
		hinge.transform = pin.transform.rotated_local(Vector3.RIGHT, PI / 2.0)
		hinge.node_a = pin.node_a
		hinge.node_b = pin.node_b
		pin.free()
		scene.add_child(hinge)
		return scene
	await _tow(build)


func test_a_car_on_a_ferry_stands_in_one_place_on_it_for_all():
	await serve()
	var ferry := func():
		var deck := AnimatableBody3D.new()
		deck.sync_to_physics = false
		deck.position.y = -0.5
		deck.add_child(Level.collider(Vector3(20, 1, 20)))
		deck.add_child(NsNetworkBody.new())
		return deck
	var decks := everywhere("Ferry", ferry)
	var cars := everywhere("Car", car.bind(1))
	await settle()
	cars[1].handbrake = 1.0
	var errors := [0.0, 0.0, 0.0]
	for tick in 480:
		decks[0].position.x += minf(tick * DELTA, 4.0) * DELTA
		await frames(1)
		for at in 3:
			errors[at] = maxf(errors[at], absf(decks[at].to_local(cars[at].position).x))
		await ticks(0)
	print("ferry: ", errors)
	check(errors.max() < 0.01, str(errors))

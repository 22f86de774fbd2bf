extends "rig.gd"

const SEATS := ["DriverSeat", "FrontSeat", "RearLeftSeat", "RearRightSeat"]


func test_a_chair_needs_only_a_seat_and_seats_one_at_a_time():
	add(Level.ground())
	var seat := NsSeat.new()
	seat.add_child(Marker3D.new())
	seat.get_child(0).position = Vector3(1, -0.25, 0)
	var chair := Level.box(Vector3.ONE / 2, Vector3(0, 0.25, -1.5))
	chair.add_child(seat)
	add(chair)
	var own: NsPlayer = add(scripted_player(0))
	var other := spawn(Vector3.BACK * 3)
	var changes := record(seat.occupant_changed)
	await ticks(3)
	check(own.interaction.interact(chair).succeeded)
	check_eq([seat.occupant, NsSeat.of(own), seat.sit(other)], [own, seat, false])
	check_eq([seat.leave(), seat.occupant, seat.leave(), changes.size()], [true, null, false, 2])
	check_near(own.position, Vector3(1, 0, -1.5), 0.01)
	expect_error("needs an NsInteractionComponent")
	check(not seat.sit(other))
	other.add_child(NsInteractionComponent.new())
	check(seat.sit(other))
	await ticks(2)
	check_eq([seat.occupant, seat.sit(own)], [other, false])
	check_eq(own.interaction.explain(chair).is_empty(), false)
	check(seat.leave())
	check(not other.get_seat() and not seat.occupant)


func test_each_door_of_the_van_offers_its_own_seat():
	add(Level.ground())
	var van: NsVehicle = add(prefab("van"))
	var own: NsPlayer = prefab("first_person_player")
	own.reads_input = false
	add(own)
	for title in SEATS:
		var seat: NsSeat = van.get_node(title)
		own.teleport(Vector3(signf(seat.position.x) * 2.0, 0, seat.position.z))
		await ticks(2)
		aim(own, seat.global_position)
		await ticks(5)
		check_eq(own.interaction.get_focus(), seat, title)


func test_a_player_changes_seats_by_key_and_from_code_and_the_van_follows():
	add(Level.ground())
	var van: NsVehicle = add(prefab("van"))
	var own: NsPlayer = add(scripted_player(0, Vector3(3, 0, 0)))
	van.get_node("RearLeftSeat").sit(add(scripted_player(5, Vector3(-3, 0, 0))))
	check(van.get_node("DriverSeat").sit(own))
	for title in ["FrontSeat", "RearRightSeat", "DriverSeat"]:
		await ticks(3)
		press(own, &"ns_next_action")
		await ticks(3)
		check_eq(NsSeat.of(own), van.get_node(title))
		check_eq(van.is_controlled_here(), title == "DriverSeat", title)
		check_eq(get_viewport().get_camera_3d(), van.get_node(title + "/Chase/Camera"))
		check(not own.visual.visible)
	check(van.get_node("FrontSeat").sit(own))
	await ticks(3)
	van.get_node("DriverSeat").action.require(func(): return false, "No key")
	van.get_node("RearRightSeat").enabled = false
	own.change_seat()
	await ticks(2)
	check_eq(NsSeat.of(own), van.get_node("FrontSeat"))
	press(own, &"ns_interact")
	await ticks(3)
	check_eq([get_viewport().get_camera_3d(), own.visual.visible], [own.camera, true])


func test_online_a_van_takes_a_driver_and_three_passengers():
	await serve(4)
	everywhere("Ground", Level.ground.bind(1000.0))
	var vans := everywhere("Van", prefab.bind("van"))
	var players := []
	for index in 4:
		var seat: Vector3 = vans[0].get_node(SEATS[index]).position
		var start := Vector3(signf(seat.x) * 2.0, 0, seat.z)
		players.append(everywhere("P%d" % index, scripted_player.bind(index + 1, start)))
	await settle()
	for index in 4:
		use(players[index][index + 1], vans[index + 1].get_node(SEATS[index]))
	await settle()
	var watch := func():
		for peer in 5:
			for index in 4:
				var feet: Node3D = vans[peer].get_node(SEATS[index] + "/Feet")
				var drawn: Vector3 = players[index][peer].visual.global_position
				measure("off its seat", drawn.distance_to(feet.global_position))
	vans[1].throttle = 1.0
	await watch_for(5.0, watch, func(time): vans[1].steer = 0.2 * sin(time))
	check(vans[0].speed > 10.0)
	check_always("off its seat", 0.1)

	vans[1].steer = 0.0
	check(vans[2].get_node("FrontSeat").leave())
	await ticks(2)
	check_eq(players[1][2].get_seat(), null, "at once on its own machine")
	check_eq(roots[2].get_camera_3d(), players[1][2].camera)
	check_near(players[1][2].velocity, vans[2].linear_velocity, 1.5)
	await settle()
	players[3][4].change_seat()
	await settle()
	for peer in 5:
		var occupants := SEATS.map(func(title): return vans[peer].get_node(title).occupant)
		check_eq(occupants, [players[0][peer], players[3][peer], players[2][peer], null])

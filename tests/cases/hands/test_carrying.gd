extends "rig.gd"

var _own: NsPlayer
var _bag: RigidBody3D


func test_a_player_picks_up_drops_and_throws_with_the_keys():
	await _stand_by_a_bag()
	var events := [_own.carrier.picked_up, _own.carrier.dropped, _own.carrier.thrown].map(record)
	for key in [&"ns_interact", &"ns_throw"]:
		aim(_own, _bag.position)
		await ticks(5)
		check_eq(_own.interaction.get_option().prompt_text, "Pick up")
		press(_own, &"ns_interact")
		_own.set_look_rotation(Vector2.ZERO)
		await seconds(1.0)
		check_near(_bag.position.z, -(RADIUS + 0.6 + 0.2), 0.01)
		check(_own.carrier.carried == _bag and not _own.interaction.get_focus())
		press(_own, key)
		check_near(_bag.linear_velocity.length(), 5.0 if key == &"ns_throw" else 0.0, 0.01)
		await seconds(1.5)
		check_near(_bag.position.y, 0.2, 0.03)
	check_eq(events, [[[_bag], [_bag]], [[_bag]], [[_bag]]])


func test_a_carried_body_never_goes_through_a_wall_nor_moves_its_carrier():
	await _carry_a_bag()
	add(Level.box(Vector3(40, 4, 0.05), Vector3(0, 2, -3.025)))
	_own.set_input_direction(Vector3.FORWARD)
	var farthest := 0.0
	for tick in 240:
		_own.set_look_rotation(Vector2(sin(tick * 0.1), tick * 0.3 if tick > 100 else 0.0))
		await ticks(1)
		farthest = minf(farthest, _bag.position.z)
	check_between(farthest, -3.0 + 0.17, -2.5)
	check_near(_own.position, Vector3(0, 0, RADIUS - 3), 0.005)


func test_a_load_is_raised_over_each_side_of_a_van_into_its_bed_and_out():
	add(Level.ground())
	for start in [Vector3(0, 0, 6), Vector3(5, 0, 1.5), Vector3(-5, 0, 1.5)]:
		var van: NsVehicle = add(prefab("van"))
		var towards: Vector3 = start.direction_to(Vector3(0, 0, 1.5))
		_own = prefab("third_person_player", start)
		_own.reads_input = false
		add(_own)
		_bag = add(bag(start + towards + Vector3.UP * 0.2))
		await ticks(5)
		check(_own.carrier.pick_up(_bag))
		_own.set_input_direction(towards)
		await seconds(2.0)
		check(_own.carrier.carried == _bag)
		aim(_own, van.to_global(BED))
		await ticks(5)
		press(_own, &"ns_interact")
		await seconds(1.5)
		check_near(van.to_local(_bag.position), BED + Vector3.UP * 0.2, 0.8, str(start))
		check_eq(_own.get_seat(), null, "the key has put the load down, and has taken no seat")
		check(_own.carrier.pick_up(_bag))
		await seconds(0.5)
		_own.set_input_direction(-towards)
		await seconds(1.0)
		check(_own.carrier.carried == _bag, "it has come out again")
		for node in [_own, _bag, van]:
			node.free()


func test_a_throw_goes_where_the_camera_looks_even_backwards():
	add(Level.ground())
	_own = prefab("third_person_player")
	_own.reads_input = false
	add(_own)
	for yaw in [0.0, 1.5, 2.6, PI]:
		_bag = add(bag())
		await ticks(5)
		check(_own.carrier.pick_up(_bag))
		_own.set_look_rotation(Vector2(0.2, yaw))
		await seconds(1.0)
		var start := _bag.position
		_own.carrier.throw()
		await seconds(0.6)
		var way := (_bag.position - start).slide(Vector3.UP)
		check_near(way, Vector3.FORWARD.rotated(Vector3.UP, yaw) * 2.65, 0.2, str(yaw))
		await seconds(0.2)
		check_eq(_bag.get_collision_exceptions(), [])
		_bag.free()


func test_nobody_flies_by_jumping_on_what_they_carry():
	await _carry_a_bag()
	_own.set_look_rotation(Vector2(-1.5, 0))
	var highest := 0.0
	for tick in 200:
		_own.jump()
		await ticks(1)
		highest = maxf(highest, _own.position.y)
	check_near(highest, 1.0, 0.01)
	_own.carrier.drop()
	await seconds(2.0)
	_own.teleport(_bag.position + Vector3.UP * 0.3)
	await seconds(0.5)
	check_eq(_own.carrier.explain(_bag), "Step off it first")


func test_a_body_that_is_left_behind_a_wall_is_dropped():
	await _carry_a_bag()
	add(Level.box(Vector3(40, 4, 0.05), Vector3(0, 2, -0.6)))
	_own.set_input_direction(Vector3.BACK)
	await seconds(1.0)
	check(_own.carrier.carried == null and _bag.position.z < -0.6)


func test_the_bottom_of_a_stack_is_lifted_and_throws_nothing_into_the_air():
	await _stand_by_a_bag()
	for mass in [1.0, 10.0]:
		_bag.transform = Transform3D(Basis.IDENTITY, Vector3(0, 0.2, -1.5))
		var top: RigidBody3D = add(bag(Vector3(0, 0.6, -1.5), mass))
		await seconds(0.5)
		check(_own.carrier.pick_up(_bag))
		var highest := 0.0
		for tick in 120:
			await ticks(1)
			highest = maxf(highest, top.position.y)
		check(_own.carrier.carried == _bag and _bag.position.y > 0.8, str(mass))
		check(highest < _bag.position.y + 0.6, str(highest))
		_own.carrier.drop()
		top.free()


func test_a_dragged_body_comes_up_a_kerb_but_not_up_a_tower():
	await _stand_by_a_bag()
	add(Level.box(Vector3(9, 0.3, 20), Vector3(0, 0, 11)))
	_bag.mass = 60.0
	check(_own.carrier.pick_up(_bag))
	_own.set_input_direction(Vector3.BACK)
	await seconds(3.0)
	check(_own.carrier.carried == _bag and _bag.position.z > 3.0, str(_bag.position))
	_own.set_input_direction(Vector3.ZERO)
	_own.add_external_velocity(Vector3.UP * 15.0)
	await seconds(1.0)
	check(not _own.carrier.carried)


func test_a_small_body_is_not_thrown_through_a_door():
	await _stand_by_a_bag()
	_bag.get_child(0).shape.size = Vector3.ONE * 0.1
	_bag.mass = 1.0
	add(Level.box(Vector3(9, 9, 0.08), Vector3(0, 0, -3)))
	_own.carrier.throw_speed = 13.0
	for attempt in 6:
		_own.teleport(Vector3(0, 0, attempt * 0.04))
		check(_own.carrier.pick_up(_bag))
		await seconds(1.0)
		_own.carrier.throw()
		await seconds(1.0)
		check(_bag.position.z > -3.0, str(attempt))


func test_weight_slows_and_a_heavy_body_is_dragged_or_lifted_by_two():
	await _stand_by_a_bag()
	var helper: NsPlayer = add(scripted_player(0, Vector3(0, 0, -2)))
	helper.set_look_rotation(Vector2(0, PI))
	_bag.mass = 101.0
	check_eq(_own.carrier.explain(_bag), "Too heavy")
	_bag.mass = 60.0
	check(_own.carrier.pick_up(_bag))
	_own.set_input_direction(Vector3.BACK)
	await seconds(1.0)
	check_near(level_speed(_own), 5.0 * (1.0 - 2.0 * _own.carrier.slowdown), 0.01)
	check_near(_bag.position, _own.position + Vector3(0, 0.2, -1.15), 0.1)
	_own.set_input_direction(Vector3.ZERO)
	await seconds(0.3)
	helper.teleport(_bag.position + Vector3(0, -0.2, -1), Vector3.BACK)
	check(helper.carrier.pick_up(_bag))
	await seconds(1.0)
	check(_bag.position.y > 0.8)
	check_eq(NsCarrier.get_carriers_of(_bag), [_own.carrier, helper.carrier])


func test_it_is_dropped_when_its_carrier_sits_teleports_falls_or_is_freed():
	await _stand_by_a_bag()
	var chair: NsSeat = add(NsSeat.new())
	for event in [chair.sit.bind(_own), _own.teleport.bind(Vector3.RIGHT), _own.knock_down, null]:
		_own.teleport(Vector3.ZERO)
		_own.get_up()
		check(_own.carrier.pick_up(_bag))
		await seconds(0.6)
		(event if event else _own.queue_free).call()
		await seconds(1.0)
		check_eq(NsCarrier.get_carriers_of(_bag), [], str(event))
		check_near(_bag.position.y, 0.2, 0.03, str(event))
	check_eq(_bag.get_collision_exceptions(), [])


func test_a_checkpoint_keeps_what_is_carried_and_where_a_door_is():
	await _carry_a_bag()
	var door := mechanism_of(add(prefab("door", Vector3(5, 0, 0))))
	door.open()
	await seconds(0.25)
	var travel := door.travel
	var saved := NsWorld.save(self)
	_own.carrier.throw()
	door.close()
	door.locked = true
	await seconds(1.0)
	check(NsWorld.load(self, saved))
	check_eq([door.travel, door.locked], [travel, false])
	await seconds(1.0)
	check_eq([_own.carrier.carried, door.travel], [_bag, door.angle])
	check(_bag.position.y > 0.8)


func test_online_it_stays_in_its_place_on_every_screen():
	await run_on_each_seed(_walk_turn_and_ride)
	check_always("error", 0.05)


func test_of_two_players_who_grab_at_once_one_gets_it_until_disconnected():
	await serve()
	everywhere("Ground", Level.ground)
	var bags := everywhere("Bag", bag)
	var players := [1, 2].map(
		func(peer):
			return everywhere("P%d" % peer, scripted_player.bind(peer, Vector3(peer - 1.5, 0, 0)))
	)
	await settle()
	for peer in [1, 2]:
		use(players[peer - 1][peer], bags[peer])
	await settle()
	var winners := bags.map(
		func(it): return NsCarrier.get_carriers_of(it).map(func(own): return own.get_parent().name)
	)
	check_eq([winners[0].size(), winners[1], winners[2]], [1, winners[0], winners[0]])
	var winner := int(str(winners[0][0]))
	leave(winner)
	await settle()
	for peer in [0, 3 - winner]:
		check_eq(NsCarrier.get_carriers_of(bags[peer]), [])
		check_near(bags[peer].position.y, 0.2, 0.03)


func test_thrown_into_a_moving_van_it_lands_there_for_everyone():
	await serve()
	everywhere("Ground", Level.ground)
	var vans := everywhere("Van", prefab.bind("van", Vector3(0, 0, -5)))
	var bags := everywhere("Bag", bag)
	var copies := everywhere("Player", scripted_player.bind(1))
	await settle()
	vans[0].controller_peer = id(2)
	use(copies[1], bags[1])
	copies[1].set_look_rotation(Vector2(0.6, 0))
	await settle()
	for tick in 420:
		vans[2].throttle = float(vans[2].speed < 3.0)
		var gap: float = vans[1].to_local(copies[1].position).z
		copies[1].set_input_direction(Vector3.FORWARD * clampf(gap - 3.9, 0, 1) * float(tick < 250))
		if tick == 240:
			copies[1].carrier.throw()
		await ticks(1)
	for peer in 3:
		var place: Vector3 = vans[peer].to_local(bags[peer].position)
		check_near(place, BED + Vector3.UP * 0.2, 1.0, "peer %d" % peer)
		check_near(place, vans[0].to_local(bags[0].position), 0.1, "peer %d" % peer)


func test_a_load_that_is_taken_out_of_a_parked_van_does_not_move_it_on_the_client():
	await serve()
	everywhere("Ground", Level.ground)
	var vans := everywhere("Van", prefab.bind("van", Vector3(0, 0, -3.1)))
	var bags := everywhere("Bag", bag.bind(Vector3(0, 1.1, -1.6)))
	var copies := everywhere("Player", scripted_player.bind(1))
	await settle()
	for way in ["teleported", "teleported and picked up", "picked up"]:
		copies[0].carrier.drop()
		await settle()
		bags[0].position = Vector3(0, 1.1, -1.6)
		await seconds(1.5)
		if "teleported" in way:
			bags[0].position = Vector3(0.6, 1.1, -0.2)
			await ticks(1)
		if "picked up" in way:
			check(copies[0].carrier.pick_up(bags[0]), way)
		var farthest := 0.0
		for tick in 120:
			await ticks(1)
			farthest = maxf(farthest, vans[1].position.distance_to(vans[0].position))
		check_near(farthest, 0.0, 0.03, way)
		check_eq(copies[0].carrier.carried != null, "picked up" in way, way)
		check_near(bags[1].position, bags[0].position, 0.1, way)
		check_eq(vans[1] in bags[1].get_collision_exceptions(), "picked up" in way, way)


func _walk_turn_and_ride():
	await serve()
	everywhere("Ground", Level.ground)
	var vans := everywhere("Van", prefab.bind("van", Vector3(30, 0, 0)))
	var bags := everywhere("Bag", bag)
	var copies := everywhere("Player", prefab.bind("first_person_player"))
	for kcc in copies:
		kcc.reads_input = false
		kcc.controller_peer = id(1)
	await settle()
	vans[0].controller_peer = id(2)
	var watch := func():
		for peer in 3:
			var place: Vector3 = copies[peer].visual.to_local(bags[peer].global_position)
			measure("error", Vector2(place.x, place.z + RADIUS + 0.8).length())
	var walk := func(time):
		copies[1].set_input_direction(Vector3.FORWARD.rotated(Vector3.UP, floorf(time) * 2.0))
		copies[1].add_look_rotation(Vector2(0, 0.06 * sin(time * 3.0)))
	var ride := func(time):
		vans[2].throttle = 0.3
		vans[2].steer = 0.1 * sin(time)
		copies[1].set_look_rotation(Vector2(0, PI + 0.3 * sin(time * 2.0)))
	for step in [walk, ride]:
		use(copies[1], bags[1])
		await settle()
		await watch_for(4.0, watch, step)
		copies[1].set_input_direction(Vector3.ZERO)
		if step == walk:
			await settle()
			copies[0].teleport(vans[0].to_global(BED + Vector3(0, 0.05, -0.5)), Vector3.BACK)
			bags[0].position = vans[0].to_global(BED + Vector3(0, 0.3, 0.5))
			await settle()


func _stand_by_a_bag():
	add(Level.ground())
	_own = prefab("first_person_player")
	_own.reads_input = false
	add(_own)
	_bag = add(bag())
	await ticks(5)


func _carry_a_bag():
	await _stand_by_a_bag()
	check(_own.carrier.pick_up(_bag))
	await seconds(0.6)

extends "rig.gd"
## Root motion, scripted motions and knock-downs, offline.


func test_root_motion_ends_where_the_clip_does():
	var scenario := func():
		var climber := spawn()
		var turned := spawn(Vector3(0, 0, 5))
		turned.set_look_rotation(Vector2(0, PI / 2))
		var trees := [
			animate(climber, clip([Vector3.ZERO, Vector3(0, 1.2, 0), Vector3(0, 1.2, -1.5)])),
			animate(turned, clip([Vector3.ZERO, Vector3(0, 0.03, -1), Vector3(1, 0, -3)])),
		]
		await ticks(3)
		for tree in trees:
			tree.active = true
		await watch(2.0, [climber, turned])
		check_near(climber.position, Vector3(0, 1.2, -1.5), 0.01, case)
		check_near(turned.position, Vector3(-3, 0, 4), 0.01, case)
		check(climber.is_on_floor(), case)
	await in_each_case([floor_block(), block(Vector3(-3, 0, -5), Vector3(3, 1.2, -0.5))], scenario)


func test_a_motion_is_bent_to_its_target_and_stops_at_a_wall():
	var scenario := func():
		var climber := spawn()
		var roller := spawn()
		await ticks(2)
		var climb := clip([Vector3.ZERO, Vector3(0, 1, 0), Vector3(0, 1, -1)])
		check(climber.follow_motion(climb, 0.0, Vector3(0.3, 1.5, -2)))
		var curve := Curve3D.new()
		curve.add_point(Vector3.ZERO)
		curve.add_point(Vector3(2, 0, -3))
		check(roller.follow_motion(curve, 0.5))
		await watch(1.2, [climber, roller])
		check_near(climber.position, Vector3(0.3, 1.5, -2), 0.005, case)
		check_near(roller.position.z, RADIUS - 0.5, 0.005, case)
		check_eq([climber.movement_mode, roller.movement_mode], [0, 0], case)
	await in_each_case([floor_block(), block(Vector3(-3, 0, -5), Vector3(3, 1.5, -0.5))], scenario)


func test_a_motion_that_makes_no_sense_is_refused():
	var kcc := spawn()
	for message in ["must be a Curve3D or an Animation", "must have a length", "position track"]:
		expect_error(message)
	for motion in [3, Curve3D.new(), Animation.new()]:
		check(not kcc.follow_motion(motion, 1.0))
	check_eq(kcc.movement_mode, KCC.MODE_WALKING)


func test_a_car_knocks_a_player_down_who_lies_as_a_ragdoll_and_gets_up():
	add(Level.ground())
	var kcc: NsPlayer = add(scripted_player(0, Vector3(0.6, 0, -8)))
	var car: NsVehicle = add(hatchback(0))
	var modes := record(kcc.movement_mode_changed)
	car.teleport(car.transform, Vector3.FORWARD * 12.0)
	await seconds(0.6)
	car.brake = 1.0
	check_eq(kcc.movement_mode, KCC.MODE_KNOCKED_DOWN)
	await seconds(1.0)
	car.free()
	await seconds(1.0)
	var head: Node3D = kcc.get_node("%Mannequin/Head")
	check(kcc.ragdoll.is_simulating_physics())
	check_near(head.global_position, kcc.global_position, 1.0)
	check(head.global_position.y < 0.7, str(head.global_position))
	await seconds(2.5)
	check_eq(modes.size(), 2)
	check_near(head.global_position, kcc.global_position + Vector3.UP * 1.64, 0.01)
	check_eq([kcc.ragdoll, kcc.data.height], [null, kcc.height])


func test_a_character_gets_up_only_where_there_is_room():
	add(Level.ground())
	var kcc := spawn()
	var other := spawn()
	await ticks(2)
	check(kcc.knock_down() and other.knock_down())
	kcc.set_input_direction(Vector3.FORWARD)
	await ticks(5)
	var wide_roof: Node = add(Level.box(Vector3(20, 0.2, 20), Vector3.UP))
	add(Level.box(Vector3(2, 0.2, 2), Vector3.UP))
	await ticks(2)
	check_near(kcc.position, Vector3.ZERO, 0.002)
	check(kcc.get_up())
	await watch(3.0, [kcc])
	check(kcc.position.z < -10.0 and kcc.data.height == kcc.height, "it has crawled out")
	wide_roof.free()
	await ticks(2)
	check(other.get_up())
	check(other.can_fit_at(other.position))
	check_between(other.position.length(), 1.0 + RADIUS, 1.9)


func test_the_new_processors_and_a_move_in_progress_are_saved():
	add(Level.ground())
	add(Level.box(Vector3(4, 1.3, 4), Vector3(0, 0.65, -3)))
	var kcc := spawn()
	var kinds := ["Mantle", "Ladder", "Swim", "Slide", "RootMotion", "KnockDown"]
	for kind in kinds:
		kcc.processors.append(ClassDB.instantiate("KCC%sProcessor" % kind))
		kcc.processors[-1].priority -= 1.0
	var path := "user://%d_traversal.ron" % OS.get_process_id()
	var copy := spawn()
	check_eq([kcc.save_preset(path), copy.load_preset(path)], [OK, OK])
	DirAccess.remove_absolute(path)
	for kind in kinds.map(func(it): return "KCC%sProcessor" % it):
		check_eq(copy.get_processor(kind).priority, kcc.get_processor(kind).priority, kind)
	await ticks(2)
	kcc.mantle_to(Vector3(0, 1.3, -2))
	await ticks(20)
	check(copy.load_state(kcc.save_state()))
	await seconds(1.5)
	check_near(copy.position, Vector3(0, 1.3, -2), 0.01)

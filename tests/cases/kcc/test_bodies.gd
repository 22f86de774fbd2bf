extends CharacterTest
## Platforms, presses, rigid bodies and other characters.

const MOVER := """extends Node
var move: Callable
var time := 0.0
func _physics_process(delta):
	time += delta
	move.call(time)
"""


func slab(size := Vector3(10, 1, 10), is_synced := false) -> AnimatableBody3D:
	var body := AnimatableBody3D.new()
	body.sync_to_physics = is_synced
	var collider: CollisionShape3D = Level.collider(size)
	collider.position.y = -size.y / 2
	body.add_child(collider)
	return body


## Calls `move` with the time on each tick, from a child of `node`.
func drive(node: Node, move: Callable):
	var mover: Node = script_from(MOVER).new()
	mover.move = move
	node.add_child(mover)


func test_a_turning_disc_carries_and_turns_the_character():
	var scenario := func():
		var disc := add(slab())
		var kcc := spawn(Vector3(3, 0, 0))
		await ticks(1)
		drive(disc, func(time): disc.rotation.y = wrapf(time * PI / 2, -PI, PI))
		await seconds(60.0)
		check_near(disc.to_local(kcc.position), Vector3(3, 0, 0), 0.01, case)
		check_near(kcc.basis.z, disc.basis.z, deg_to_rad(0.5), case)
		check_near(kcc.get_platform_angular_velocity(), Vector3.UP * PI / 2, 0.001, case)
	await in_each_case([], scenario)


func swing(body: AnimatableBody3D, way: String, reach: Vector3):
	var place := func(time): body.position = reach * sin(time * PI)
	if way == "tween":
		body.create_tween().set_process_mode(Tween.TWEEN_PROCESS_PHYSICS).tween_method(
			place, 0.0, 4.0, 4.0
		)
	elif way == "animation":
		var animation := Animation.new()
		animation.length = 4.0
		animation.track_set_path(animation.add_track(Animation.TYPE_VALUE), ".:position")
		for key in 81:
			animation.track_insert_key(0, key * 0.05, reach * sin(key * 0.05 * PI))
		var player := AnimationPlayer.new()
		player.callback_mode_process = AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_PHYSICS
		player.add_animation_library(&"", AnimationLibrary.new())
		player.get_animation_library(&"").add_animation(&"swing", animation)
		body.add_child(player)
		player.play(&"swing")
	else:
		drive(body, place)


func test_a_swinging_platform_keeps_the_offset_however_it_is_moved():
	await in_each_case([], ride_each_kind_of_platform)


func ride_each_kind_of_platform():
	var rides := []
	for reach in [Vector3.RIGHT * 4, Vector3.UP]:
		for way in ["script", "tween", "animation"]:
			for variant in 4:
				var is_rider_first := variant < 2
				var body: AnimatableBody3D = add(slab(Vector3(10, 1, 10), variant % 2 == 0))
				var kcc := spawn(Vector3(1, 0, 2))
				body.collision_layer = 1 << rides.size()
				kcc.collision_mask = body.collision_layer
				move_child(kcc, 0 if is_rider_first else -1)
				rides.append(
					{body = body, kcc = kcc, way = way, reach = reach, worst = 0.0, farthest = 0.0}
				)
	await ticks(1)
	for ride in rides:
		swing(ride.body, ride.way, ride.reach)
	for tick in 3 * Engine.physics_ticks_per_second:
		# At the end of the tick, when a character and a platform of any kind have both moved.
		await ticks(0)
		await end_of_tick()
		for ride in rides:
			var offset: Vector3 = ride.kcc.position - ride.body.position
			ride.worst = maxf(
				ride.worst, offset.distance_to(Vector3(1, 0, 2)) if ride.kcc.is_on_floor() else INF
			)
			ride.farthest = maxf(ride.farthest, ride.body.position.length())
	for ride in rides:
		check(ride.worst <= 0.001, "%s, %s, %s: %f" % [case, ride.way, ride.reach, ride.worst])
		check_near(ride.farthest, ride.reach.length(), 0.01)


func end_of_tick():
	await get_tree().create_timer(0.0, true, true).timeout
	await (
		get_tree()
		. create_tween()
		. set_process_mode(Tween.TWEEN_PROCESS_PHYSICS)
		. tween_interval(0.0)
		. finished
	)


func test_a_platform_that_moves_in_idle_time_is_reported_once():
	await set_tick_rate(80)
	var body := add(slab(Vector3(10, 1, 10), true))
	spawn()
	expect_error("moves in jerks")
	body.create_tween().tween_property(body, "position:x", 12.0, 2.0)
	await seconds(2.0)


func test_a_conveyor_carries_and_a_jump_keeps_its_speed():
	var belt: StaticBody3D = add(Level.ground())
	belt.constant_linear_velocity = Vector3.RIGHT * 2
	var keeper := spawn()
	var loser := spawn()
	loser.get_processor(KCCPlatformProcessor).keep_momentum = false
	await seconds(1.0)
	check_near(keeper.position, Vector3.RIGHT * 2, 0.001)
	check_near(keeper.get_platform_velocity(), Vector3.RIGHT * 2, 0.001)
	check_near(keeper.get_ground_relative_velocity(), Vector3.ZERO, 0.001)
	keeper.jump()
	loser.jump()
	await seconds(0.3)
	check_near(keeper.velocity.x, 2.0, 0.001)
	check_near(loser.velocity.x, 0.0, 0.001)


func test_a_rider_can_keep_its_yaw_on_a_turntable():
	var table: StaticBody3D = add(Level.ground())
	table.constant_angular_velocity = Vector3.UP * PI / 2
	var kcc := spawn(Vector3.RIGHT)
	kcc.get_processor(KCCPlatformProcessor).follow_yaw = false
	await seconds(1.0)
	check_near(kcc.position, Vector3.FORWARD, 0.001)
	check_eq(kcc.get_look_rotation(), Vector2.ZERO)


func test_a_rigid_raft_carries_unless_it_is_too_light():
	var raft: RigidBody3D = add(Level.crate(50.0, Vector3(0, -0.5, 0)))
	raft.custom_integrator = true
	raft.linear_velocity = Vector3.RIGHT * 0.2
	var rider := spawn()
	var other := spawn()
	other.get_processor(KCCPlatformProcessor).min_mass = 60.0
	await seconds(1.0)
	check_near(rider.position.x, 0.2, 0.01)
	check_near(other.position.x, 0.0, 0.001)


func test_a_moving_wall_carries_and_then_crushes_once():
	var scenario := func():
		var press := slab(Vector3(4, 8, 9))
		press.position = Vector3(-3, 4, 0)
		add(press)
		var kcc := spawn()
		var crushes := record(kcc.crushed)
		drive(press, func(time): press.position.x = minf(3 * time - 3, 0.99))
		await watch(1.0, [kcc])
		check_near(kcc.position.x, press.position.x + 2 + RADIUS, 0.002, case)
		var places := []
		await watch(1.0, [], func(): places.append(kcc.position.x))
		check(places.max() <= 3.002 - RADIUS and kcc.data.is_crushed, case)
		check_eq(crushes.size(), 1, case)
	await in_each_case([floor_block(), block(Vector3(3, 0, -9), Vector3(3.01, 4, 9))], scenario)


func test_a_light_crate_is_pushed_a_heavy_one_is_not_and_a_ball_throws_nobody():
	var scenario := func():
		var bodies := [
			add(Level.crate(10, Vector3(0, 0.5, -1))),
			add(Level.crate(1000, Vector3(20, 0.5, -1))),
			add(Level.crate(1, Vector3(40, 0.15, -1)))
		]
		bodies[2].get_child(0).shape = SphereShape3D.new()
		bodies[2].get_child(0).shape.radius = 0.15
		await seconds(0.5)
		var starts := bodies.map(func(body): return body.position)
		var pushers := []
		for x in [0, 20, 40]:
			pushers.append(spawn(Vector3.RIGHT * x))
			pushers[-1].collision_layer = 1
			pushers[-1].set_input_direction(Vector3.FORWARD)
		var speeds := []
		await watch(
			3.0,
			[],
			func(): speeds.append_array(pushers.map(func(kcc): return kcc.velocity.length()))
		)
		check(bodies[0].position.distance_to(starts[0]) > 1.0, case)
		check_near(bodies[1].position, starts[1], 0.01, case)
		check(pushers[2].position.z < -5.0, case)
		check(speeds.max() < 6.0, "%s: %f" % [case, speeds.max()])
	await in_each_case([floor_block()], scenario)


func test_a_push_is_no_stronger_than_its_greatest_force():
	add(Level.ground())
	var body: RigidBody3D = add(Level.crate(100, Vector3(0, 1, -0.5 - RADIUS)))
	body.gravity_scale = 0.0
	body.linear_damp_mode = RigidBody3D.DAMP_MODE_REPLACE
	body.lock_rotation = true
	var kcc := walker(Vector3.ZERO, 5.0, Vector3.FORWARD)
	kcc.collision_layer = 1
	kcc.get_processor(KCCPushProcessor).max_force = 200.0
	await seconds(1.0)
	check_near(body.linear_velocity.z, -2.0, 0.1)


func test_a_teleport_flings_nothing_that_the_character_touched():
	add(Level.ground())
	var body: RigidBody3D = add(Level.crate(1, Vector3(0, 0.5, -0.499 - RADIUS)))
	var kcc := spawn()
	kcc.collision_layer = 1
	await ticks(2)
	kcc.teleport(Vector3.FORWARD * 50)
	await ticks(10)
	check(body.linear_velocity.length() < 0.5)


func test_two_characters_part_and_a_rider_falls_in_place():
	var scenario := func():
		var all := [spawn(), spawn(), spawn(Vector3(9, 0, 0)), spawn(Vector3(9, 1.8, 0))]
		for kcc in all:
			kcc.collision_layer = 1
		await seconds(0.5)
		check_near(all[0].position.distance_to(all[1].position), 2 * RADIUS, 0.002, case)
		check_eq(all[3].data.ground_collider, all[2], case)
		all[2].teleport(Vector3(10, 0, 0))
		await seconds(0.6)
		check_near(all[3].position, Vector3(9, 0, 0), 0.001, case)
	await in_each_case([floor_block()], scenario)


func test_a_distant_character_is_met_as_it_is_now():
	add(Level.ground(400.0))
	var edits := {
		inactive = func(kcc, _other): kcc.active = false,
		layer = func(kcc, _other): kcc.collision_layer = 0,
		exception = func(kcc, other): kcc.add_collision_exception_with(other),
		teleport = func(kcc, _other): kcc.teleport(Vector3(-50, 0, 0)),
		written = func(kcc, _other): kcc.position.x = -50,
	}
	for edit in edits:
		var place := Vector3(50, 0, 0)
		var asker := spawn()
		var distant := spawn(place)
		distant.collision_layer = 1
		await ticks(10)
		await frames(1)
		edits[edit].call(distant, asker)
		await get_tree().physics_frame
		check(asker.can_fit_at(place), edit)
		if edit == "teleport":
			check(not asker.can_fit_at(-place), edit)
		asker.free()
		distant.free()


func test_areas_and_rays_see_the_character():
	add(Level.ground())
	var area: Area3D = add(Level.area(Vector3.ONE, Vector3(0, 1, -3)))
	var entries := record(area.body_entered)
	var kcc := walker(Vector3.ZERO, 5.0, Vector3.FORWARD)
	kcc.collision_layer = 1
	await seconds(1.0)
	check_eq(entries, [[kcc]])
	var ray := PhysicsRayQueryParameters3D.create(Vector3(0, 5, -5), Vector3(0, 0, -5))
	check_near(kcc.get_world_3d().direct_space_state.intersect_ray(ray).position.y, 1.8, 0.01)

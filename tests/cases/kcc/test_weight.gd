extends MassTest
## What a character does to the rigid body that it stands on.


## A hinge about the Z axis, from `first` to `second` or to the world.
func hinge(position: Vector3, first: Node, second: Node = null):
	var joint := HingeJoint3D.new()
	joint.position = position
	add(joint)
	if first:
		joint.node_a = first.get_path()
	if second:
		joint.node_b = second.get_path()


## A slab that floats with its top at zero, and can only move along one axis.
func slider(mass: float, axis: Vector3) -> RigidBody3D:
	var body := missile(cuboid(Vector3(30, 0.2, 4)), mass, Vector3(0, -0.1, 0), Vector3.ZERO)
	body.lock_rotation = true
	body.axis_lock_linear_x = axis.x == 0.0
	body.axis_lock_linear_y = axis.y == 0.0
	body.axis_lock_linear_z = axis.z == 0.0
	return body


## The greatest distance between any two places of `node` in the next `duration` seconds.
func wobble(node: Node3D, duration: float) -> float:
	var bounds := AABB(node.position, Vector3.ZERO)
	for tick in roundi(duration * Engine.physics_ticks_per_second):
		await ticks(1)
		bounds = bounds.expand(node.position)
	return bounds.size.length()


func test_a_sprung_platform_sinks_by_the_characters_weight():
	for rate in [30, 60, 120]:
		await set_tick_rate(rate)
		for platform_mass in [20.0, 500.0]:
			var platform := slider(platform_mass, Vector3.UP)
			var kcc := person()
			# How fast a game makes its character fall does not change what it weighs.
			environment(kcc).gravity = 20.0
			var stiffness := 4000.0
			var damping := minf(sqrt(stiffness * (platform_mass + MASS)), platform_mass * rate / 2)
			for tick in 5 * rate:
				var stretch := platform.position.y + 0.1
				var force := -stiffness * stretch - damping * platform.linear_velocity.y
				platform.apply_central_force(Vector3.UP * force)
				await ticks(1)
			var label := "%d Hz, %s kg" % [rate, platform_mass]
			check_near(kcc.position.y, -MASS * WORLD_GRAVITY / stiffness, 0.004, label)
			check_near(kcc.velocity, Vector3.ZERO, 0.01, label)
			clear()


func test_a_character_tips_a_seesaw_and_then_stands_still():
	add(Level.ground())
	var plank := rigid(cuboid(Vector3(6, 0.1, 1)), 30.0, Vector3(0, 0.6, 0))
	hinge(plank.position, plank)
	var kcc := person(Vector3(2.5, 0.7, 0))
	await seconds(3.0)
	check_near(-plank.rotation.z, asin(0.55 / 3), 0.015)
	var left_ground := record(kcc.left_ground)
	check_near(await wobble(kcc, 2.0), 0.0, 0.002)
	check_eq(left_ground, [])


func test_two_characters_balance_a_seesaw_by_their_masses():
	var plank := rigid(cuboid(Vector3(6, 0.1, 1)), 30.0, Vector3(0, -0.05, 0))
	hinge(plank.position, plank)
	person(Vector3(1, 0, 0))
	person(Vector3(-2, 0, 0)).mass = MASS / 2
	await seconds(1.0)
	check_near(plank.rotation.z, 0.0, 0.03)


func test_standing_on_a_crate_shakes_nothing():
	add(Level.ground())
	var riders := []
	for mass in [1.0, 12.0, 200.0]:
		var place := Vector3.RIGHT * 5 * riders.size()
		add(Level.crate(mass, place + Vector3.UP * 0.5))
		riders.append(person(place + Vector3(0.3, 1.3, 0.2)))
	await seconds(2.0)
	for kcc in riders:
		check_near(await wobble(kcc, 1.0), 0.0, 0.002, str(kcc.position))
		check_near(kcc.position.y, 1.0, 0.03)


func test_a_parked_car_sinks_under_a_character_without_jitter_and_rises_again():
	add(Level.ground())
	var vehicle: NsVehicle = add(van())
	vehicle.controller_peer = NsVehicle.CONTROLLER_NONE
	await seconds(3.0)
	var unloaded_height := vehicle.position.y
	var kcc := person(Vector3(0, 0.7, 0))
	await seconds(3.0)
	check(vehicle.position.y < unloaded_height - 0.002)
	check_near(await wobble(kcc, 2.0), 0.0, 0.001)
	kcc.free()
	await seconds(3.0)
	check_near(vehicle.position.y, unloaded_height, 0.002)


func test_a_rider_adds_its_own_mass_to_what_carries_it():
	for cart_mass in [20.0, 400.0]:
		var cart := slider(cart_mass, Vector3.RIGHT)
		person()
		await ticks(5)
		cart.constant_force = Vector3.RIGHT * 400
		await seconds(2.0)
		var expected: float = 2.0 * 400 / (cart_mass + MASS)
		check_near(cart.linear_velocity.x, expected, 0.05 * expected, "%s kg" % cart_mass)
		clear()


func test_walking_on_a_raft_drives_it_the_other_way():
	var raft := slider(240.0, Vector3.RIGHT)
	var kcc := person(Vector3(-10, 0, 0))
	await ticks(5)
	kcc.set_input_direction(Vector3.RIGHT * 0.4)
	await seconds(1.5)
	check_near(raft.linear_velocity.x, -2.0 * MASS / (MASS + 240.0), 0.02)
	kcc.set_input_direction(Vector3.ZERO)
	await seconds(1.5)
	check_near(raft.linear_velocity.x, 0.0, 0.02)


func test_a_landing_shares_the_characters_momentum_with_a_raft():
	var raft := slider(240.0, Vector3.RIGHT)
	var kcc := person(Vector3(-5, 1, 0))
	var hits := record(kcc.hit_by)
	await ticks(1)
	kcc.add_external_velocity(Vector3.RIGHT * 4)
	await seconds(2.0)
	check_near(raft.linear_velocity.x, 4.0 * MASS / (MASS + 240.0), 0.05)
	check_eq(hits, [])


func test_a_rider_at_the_tailgate_does_not_brake_the_van():
	add(Level.ground(2000))
	var laden: NsVehicle = add(van(Vector3(20, 0, 0)))
	rigid(cuboid(Vector3.ONE * 0.6), MASS, Vector3(20, 0.96, 2.05))
	var vehicle: NsVehicle = add(van())
	var kcc := person(Vector3(0, 0.66, 1))
	var hits := record(kcc.hit_by)
	await seconds(0.5)
	laden.throttle = 1.0
	vehicle.throttle = 1.0
	await seconds(5.0)
	kcc.set_input_direction(Vector3.BACK * 0.4)
	await seconds(2.0)
	environment(kcc).jump_height = 0.3
	kcc.jump()
	await seconds(1.5)
	check(laden.speed > 20.0)
	check_near(vehicle.speed, laden.speed, 0.02 * laden.speed)
	await after_moves()
	check_near(vehicle.to_local(kcc.position), Vector3(0, 0.65, 2.4 - RADIUS), 0.05)
	check_eq(hits, [])


func test_a_rider_flies_on_when_its_vehicle_crashes():
	add(Level.ground(2000))
	add(Level.box(Vector3(10, 0.6, 1), Vector3(0, 0.3, -40)))
	var vehicle: NsVehicle = add(van())
	var kcc := person(Vector3(0, 0.66, -1))
	await seconds(0.3)
	vehicle.throttle = 1.0
	var top_speed := 0.0
	while vehicle.speed > top_speed - 5.0:
		top_speed = maxf(top_speed, vehicle.speed)
		await ticks(1)
	await ticks(3)
	check(top_speed > 10.0)
	# Its grip holds for the first 2 m/s of the crash, and four ticks of sliding take 0.8 m/s.
	check_between(-kcc.velocity.z, top_speed - 2.8, top_speed)


func test_one_who_jumps_out_slides_by_the_speed_over_the_ground():
	for ground_speed in [0.0, 8.0]:
		var belt: StaticBody3D = add(Level.ground())
		belt.constant_linear_velocity = Vector3.RIGHT * ground_speed
		var seat: Node3D = add(Node3D.new())
		var kcc := person()
		kcc.attach_to(seat)
		for tick in 3:
			seat.position.x += 8.0 / 60
			await ticks(1)
		kcc.detach(Vector3.ZERO)
		await seconds(1.0)
		var slide: float = (8.0 - ground_speed) ** 2 / (2 * 12.0)
		check_near(kcc.position.x, ground_speed + slide, 0.15)
		clear()


func test_a_rope_bridge_sags_carries_and_causes_no_warning():
	add(Level.box(Vector3(4, 1, 3), Vector3(-2.3, -0.45, 0)))
	add(Level.box(Vector3(4, 1, 3), Vector3(9.3, -0.45, 0)))
	var planks := []
	for index in 12:
		planks.append(rigid(cuboid(Vector3(0.55, 0.1, 2)), 15.0, Vector3(index * 0.6 + 0.05, 0, 0)))
		planks[-1].linear_damp = 1.0
		hinge(Vector3(index * 0.6 - 0.25, 0, 0), planks[-2] if index else null, planks[-1])
	hinge(Vector3(12 * 0.6 - 0.25, 0, 0), planks[-1])
	var kcc := person(Vector3(-2, 0.1, 0))
	var hits := record(kcc.hit_by)
	await seconds(3.0)
	var unloaded_height: float = planks[6].position.y
	kcc.set_input_direction(Vector3.RIGHT)
	while kcc.position.x < 3.3:
		await ticks(1)
	kcc.set_input_direction(Vector3.ZERO)
	await seconds(5.0)
	check(planks[6].position.y < unloaded_height - 0.005)
	check_near(await wobble(kcc, 1.0), 0.0, 0.02)
	kcc.set_input_direction(Vector3.RIGHT)
	await seconds(1.3)
	check(kcc.position.x > 8.0 and kcc.is_on_floor(), str(kcc.position))
	check_eq(hits, [])

extends MassTest
## A vehicle that is driven so slowly that the engine takes it to be at rest.


func test_a_creeping_vehicle_pushes_a_sleeping_crate_and_may_sleep_afterwards():
	add(Level.ground())
	var crate: RigidBody3D = add(Level.crate(5.0, Vector3(0, 0.5, -3.02)))
	var vehicle: NsVehicle = add(van())
	await seconds(2.0)
	for tick in 480:
		vehicle.throttle = 0.05
		vehicle.linear_velocity.z = -0.06
		await ticks(1)
	check(vehicle.position.z < -0.3)
	check_near(vehicle.position.z - crate.position.z, 3.0, 0.05)
	vehicle.throttle = 0.0
	await seconds(1.0)
	check(PhysicsServer3D.body_get_state(vehicle.get_rid(), PhysicsServer3D.BODY_STATE_CAN_SLEEP))

extends "seat_rig.gd"
## A vehicle is put back on its wheels only where it has room.

## Where the trailer hangs on the truck, in the truck's space.
const HITCH := Vector3(0, 0.85, 3.5)


func test_a_recovery_stays_under_a_low_roof():
	await build_and_board()
	wall(Vector3(-9, 1.7, -9), Vector3(9, 1.75, 9))
	car.teleport(Transform3D(ON_ITS_ROOF, Vector3.UP * 1.45))
	await seconds(1.0)
	await hold(key, KEY_R, 0.5)
	check_near(car.global_basis.y, Vector3.UP, 0.02)
	check_near(car.position.y, 0.0, 0.05)
	check(camera_of(car).global_position.y < 1.7, "the camera is under the roof too")


func test_a_recovery_moves_away_from_a_wall_and_a_cliff():
	for hazard in ["wall", "cliff"]:
		await build(self, Level.box(Vector3(20, 1, 20), Vector3(9, -0.5, 0)))
		if hazard == "wall":
			wall(Vector3(-1.1, 0, -9), Vector3(-1, 3, 9))
		car.teleport(Transform3D(ON_ITS_SIDE, Vector3(0.45, 0.87, 0)))
		await ticks(5)
		check(car.try_recover(), hazard)
		await seconds(0.5)
		check_near(car.global_basis.y, Vector3.UP, 0.02, hazard)
		check(car.get_wheels().all(func(wheel): return wheel.in_contact), hazard)
		check(car.position.x > -0.3, hazard)


func test_a_recovery_with_no_room_is_refused():
	await build_and_board()
	wall(Vector3(-0.8, 0, -9), Vector3(-0.7, 9, 9))
	wall(Vector3(0.7, 0, -9), Vector3(0.8, 9, 9))
	car.teleport(Transform3D(ON_ITS_SIDE, Vector3(0.85, 0.87, 0)))
	await seconds(0.5)
	var refusals := record(seat.recovery_refused)
	await hold(key, KEY_R, 0.2)
	check_eq(refusals, [["No room to recover"]])
	check_near(car.global_basis.y, Vector3.LEFT, 0.1)


func test_a_truck_is_recovered_with_its_trailer():
	await board_vehicle("truck", Vector3(-0.6, 2.55, -2.6))
	var trailer: RigidBody3D = car.get_parent().get_node("Trailer")
	car.teleport(Transform3D(ON_ITS_SIDE, Vector3.UP * 1.3))
	await seconds(0.5)
	await hold(key, KEY_R, 1.0)
	for body in [car, trailer]:
		check_near(body.global_basis.y, Vector3.UP, 0.05)
		check_near(body.linear_velocity, Vector3.ZERO, 0.3)


## Adds a truck with a hinged trailer, and returns the trailer. `turn` aims the hinge's Z axis.
func add_hinged_truck(turn: Basis) -> RigidBody3D:
	await build()
	car.free()
	pawn.teleport(FAR_AWAY)
	var scene: Node = load(VEHICLES % "truck").instantiate()
	var pin: PinJoint3D = scene.get_node("Hitch")
	var hinge := HingeJoint3D.new()
	hinge.transform = Transform3D(turn, pin.position)
	hinge.node_a = pin.node_a
	hinge.node_b = pin.node_b
	pin.free()
	scene.add_child(hinge)
	level.add_child(scene)
	car = scene.get_node("Truck")
	await ticks(3)
	return scene.get_node("Trailer")


func test_a_hinged_trailer_is_recovered_at_its_hitch_far_from_the_joints_node():
	var trailer := await add_hinged_truck(Basis(Vector3.RIGHT, PI / 2))
	var on_trailer := trailer.to_local(car.to_global(HITCH))
	car.teleport(Transform3D(ON_ITS_SIDE, Vector3(0, 1.3, -20)))
	await ticks(1)
	# The trailer is swung about the hinge, which now lies level.
	var swung := car.global_basis.rotated(car.global_basis.y, -0.3)
	trailer.global_transform = Transform3D(swung, car.to_global(HITCH) - swung * on_trailer)
	check(car.try_recover())
	check_near(trailer.to_global(on_trailer), car.to_global(HITCH), 0.01)
	check_near(trailer.global_basis.y, Vector3.UP, 0.01)


func test_a_trailer_whose_hinge_only_pitches_is_recovered_in_line():
	var trailer := await add_hinged_truck(Basis(Vector3.UP, PI / 2))
	var on_trailer := trailer.to_local(car.to_global(HITCH))
	car.teleport(Transform3D(ON_ITS_SIDE, Vector3.UP * 1.3))
	await ticks(1)
	var swung := car.global_basis.rotated(car.global_basis.x, -0.3)
	trailer.global_transform = Transform3D(swung, car.to_global(HITCH) - swung * on_trailer)
	check(car.try_recover())
	check_near(trailer.global_basis.x, car.global_basis.x, 0.01)
	check_near(trailer.to_global(on_trailer), car.to_global(HITCH), 0.01)


func test_a_trailer_that_is_hitched_during_play_is_recovered_at_its_hitch():
	var trailer := await add_hinged_truck(Basis(Vector3.RIGHT, PI / 2))
	var hinge: Node = trailer.get_parent().get_child(-1)
	trailer.get_parent().add_child(hinge.duplicate())
	hinge.free()
	var on_trailer := trailer.to_local(car.to_global(HITCH))
	await ticks(1)
	car.throttle = 1.0
	await seconds(4.0)
	var pitched := trailer.global_basis.rotated(trailer.global_basis.x, 0.1)
	trailer.global_transform = Transform3D(pitched, car.to_global(HITCH) - pitched * on_trailer)
	check(car.try_recover())
	check_near(trailer.to_global(on_trailer), car.to_global(HITCH), 0.01)

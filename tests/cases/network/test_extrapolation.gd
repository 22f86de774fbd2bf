extends NetworkTest
## A rigid body turns about its centre of mass, wherever its origin is.

const CENTRE := Vector3.RIGHT


## A weightless plank, 2 m long, with its origin at one end.
func _plank(timing: int, mode: RigidBody3D.CenterOfMassMode) -> RigidBody3D:
	var plank := RigidBody3D.new()
	var collider := CollisionShape3D.new()
	collider.shape = BoxShape3D.new()
	collider.shape.size = Vector3(2, 0.2, 0.2)
	collider.position = CENTRE
	plank.add_child(collider)
	plank.collision_mask = 0
	plank.gravity_scale = 0.0
	plank.angular_damp_mode = RigidBody3D.DAMP_MODE_REPLACE
	plank.center_of_mass_mode = mode
	if mode == RigidBody3D.CENTER_OF_MASS_MODE_CUSTOM:
		plank.center_of_mass = CENTRE
	var follower := NsNetworkBody.new()
	follower.timing = timing
	plank.add_child(follower)
	return plank


func test_the_centre_of_a_spinning_plank_stands_still_on_the_client():
	await serve(1)
	var shown := []
	for timing in [NsNetworkBody.TIMING_INTERPOLATE, NsNetworkBody.TIMING_EXTRAPOLATE]:
		for mode in [RigidBody3D.CENTER_OF_MASS_MODE_AUTO, RigidBody3D.CENTER_OF_MASS_MODE_CUSTOM]:
			var copies := everywhere("Plank%d" % shown.size(), _plank.bind(timing, mode))
			copies[0].angular_velocity = Vector3(0, 0, 5)
			shown.append(copies[1])
	await settle()
	var worst := 0.0
	var turned := 0.0
	for tick in 120:
		# For the last half second no snapshot comes, so all four are extrapolated.
		links[1].loss = 1.0 if tick >= 90 else loss
		await ticks(1)
		for plank in shown:
			worst = maxf(worst, plank.to_global(CENTRE).distance_to(CENTRE))
			turned = maxf(turned, plank.rotation.z)
	check_near(worst, 0.0, 0.005)
	check(turned > 3.0)

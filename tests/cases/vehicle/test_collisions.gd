extends MassTest
## The signal `collided`, offline. Nothing here bounces, so each impulse follows from the momenta.

const Fleet := preload("fleet.gd")
const Garage := preload("garage.gd")
## From a test car's origin to its nose.
const NOSE := 2.0


func test_a_wall_takes_all_of_a_cars_momentum_once():
	for is_mesh in [false, true]:
		# The engine stops the slowest car alone. The car's own sweep does most of that for the fastest.
		for speed in [2.0, 12.0, 45.0, 60.0]:
			add(Level.ground())
			var wall := Level.box(Vector3(20, 4, 0.2), Vector3(0, 2, -6.1))
			wall = add(Fleet.as_mesh(wall) if is_mesh else wall)
			var car := await _rolling_car(speed)
			var hits := _hits_of(car)
			await seconds(4.0 / speed + 0.5)
			var case := "%d m/s, mesh: %s" % [speed, is_mesh]
			if _check_one_hit(hits, wall, _momentum_change(car, hits, speed), case):
				check_near(hits[0].impulse.z, car.mass * speed, 0.1 * car.mass * speed, case)
				check_near(hits[0].local_point, Vector3(0, 0, -NOSE), 0.35, case)
				check_near(hits[0].point.z, -6.0, 0.25, case)
			check(not car.contact_monitor and car.max_contacts_reported == 0)
			check_eq(PhysicsServer3D.body_get_max_contacts_reported(car.get_rid()), 0)
			clear()


func test_every_vehicle_reports_a_wall_with_the_momentum_of_all_that_it_tows():
	add(Level.ground(400.0))
	var wall = add(Level.box(Vector3(300, 9, 2), Vector3(0, 4, -8)))
	var runs := []
	for id in Fleet.ALL:
		var lane := Transform3D(Basis(), Vector3.RIGHT * 20.0 * (runs.size() - 4))
		var vehicle := Fleet.spawn(add(Node3D.new()), id, lane)
		runs.append({id = id, vehicle = vehicle, hits = _hits_of(vehicle), momentum = 0.0})
	await ticks(5)
	for run in runs:
		Garage.launch(run.vehicle, 10.0)
		for body in Fleet.bodies(run.vehicle):
			run.momentum += body.mass * 10.0
	await seconds(0.8)
	for run in runs:
		check_eq(run.hits.map(func(hit): return hit.body), [wall], run.id)
		# A vehicle that is hit below its centre of mass tips forwards, and keeps some of its speed.
		for hit in run.hits:
			check_between(hit.impulse.z / run.momentum, 0.75, 1.05, run.id)


func test_a_low_wall_that_stops_only_the_wheels_is_reported():
	add(Level.ground())
	var wall = add(Level.box(Vector3(20, 0.45, 1), Vector3(0, 0.225, -4)))
	var car := Garage.coasting_car()
	car.get_child(0).position.y = 0.5
	car.center_of_mass_mode = RigidBody3D.CENTER_OF_MASS_MODE_CUSTOM
	var hits := _hits_of(add(car))
	await ticks(5)
	Garage.launch(car, 6.0)
	await seconds(1.0)
	if _check_one_hit(hits, wall, Vector3.BACK * car.mass * 6.0):
		check_near(hits[0].point.z, -3.5, 0.05)


func test_a_loose_body_takes_the_momentum_that_the_car_reports():
	# A crate, a plate that only the sweep can stop at, and litter that the sweep kicks aside.
	for load in [
		[Vector3.ONE, 50.0, 3.0],
		[Vector3.ONE, 50.0, 25.0],
		[Vector3(1.5, 1, 0.05), 600.0, 50.0],
		[Vector3.ONE * 0.3, 2.0, 16.0],
	]:
		add(Level.ground())
		var place := Vector3(0, Garage.HEIGHT, -6)
		var body := missile(cuboid(load[0]), load[1], place, Vector3.ZERO)
		body.physics_material_override.friction = 0.0
		var car := await _rolling_car(load[2])
		var hits := _hits_of(car)
		await seconds(4.0 / load[2] + 0.2)
		_check_one_hit(hits, body, -body.mass * body.linear_velocity, str(load))
		clear()


func test_two_cars_report_opposite_impulses():
	for speed in [3.0, 30.0]:
		add(Level.ground())
		var other := Garage.placed(Garage.coasting_car(), Basis(Vector3.UP, PI))
		other.position.z = -10.0
		add(other)
		var car := await _rolling_car(speed)
		Garage.launch(other, speed)
		var hits := [_hits_of(car), _hits_of(other)]
		await seconds(3.0 / speed + 0.5)
		check_eq(hits[0].map(func(hit): return hit.body), [other], str(speed))
		if _check_one_hit(hits[1], car, -hits[0][0].impulse, str(speed)):
			check_near(hits[0][0].impulse.z, car.mass * speed, 0.1 * car.mass * speed, str(speed))
		clear()


func test_a_sleeping_car_reports_what_runs_into_it():
	add(Level.ground())
	var car = add(Garage.car())
	var hits := _hits_of(car)
	await seconds(3.0)
	check(car.sleeping)
	var stone := missile(ball(0.2), 5.0, Vector3(4, Garage.HEIGHT, 0), Vector3.LEFT * 8.0)
	await seconds(1.0)
	if _check_one_hit(hits, stone, Vector3.LEFT * 5.0 * 8.0):
		check_near(hits[0].local_point, Vector3(0.85, 0, 0), 0.05)

	hits.clear()
	stone.free()
	var ram := AnimatableBody3D.new()
	# It passes between the axles, where no wheel finds it.
	ram.add_child(Level.collider(Vector3(1, 0.3, 0.3)))
	ram.position = Vector3(-4, Garage.HEIGHT, 0)
	add(ram)
	for tick in 50:
		ram.position.x += 4.0 / 60.0
		await ticks(1)
	check_eq(hits.map(func(hit): return hit.body), [ram])


func test_a_car_and_the_character_that_it_hits_report_opposite_impulses():
	for speed in [4.0, 25.0]:
		add(Level.ground())
		var kcc := person(Vector3(0.2, 0, -6))
		var blows := record(kcc.hit_by)
		var car := await _rolling_car(speed)
		var hits := _hits_of(car)
		await seconds(4.0 / speed + 0.1)
		check_eq(blows.size(), 1)
		_check_one_hit(hits, kcc, -blows[0][1], str(speed))
		clear()


func test_scraping_along_a_wall_is_one_collision_and_a_crash_at_its_end_is_another():
	# Both walls are one body, as in a level that is one mesh.
	var faces := PackedVector3Array()
	for z in range(0, -40, -2):
		faces.append_array(_upright_face(Vector3(1.5, 0, z - 2), Vector3(1.5, 0, z)))
	faces.append_array(_upright_face(Vector3(-9, 0, -40), Vector3(1.5, 0, -40)))
	var walls = add(Level.faces(faces))
	add(Level.ground())
	var car = add(Garage.placed(Garage.test_car(), Basis(Vector3.UP, -0.15)))
	var hits := _hits_of(car)
	await ticks(5)
	Garage.launch(car, 15.0)
	car.steer = 0.15
	car.throttle = 1.0
	await seconds(5.0)
	check_near(car.position, Vector3(0.65, Garage.HEIGHT, -38), 0.3, "it is wedged in the corner")
	check_eq(hits.map(func(hit): return hit.body), [walls, walls])
	check(hits[0].impulse.x < 0.0 and hits[-1].impulse.z > 5.0 * car.mass)


func test_loads_pushes_and_scripts_are_no_collisions():
	add(Level.ground(400.0))
	add(Level.box(Vector3(40, 0.1, 0.4), Vector3(0, 0.05, -6)))
	var pickup = add(van())
	rigid(cuboid(Vector3.ONE * 0.8), 100.0, Vector3(0, 1.05, 1.9))
	person(Vector3(0, 0.66, 0))
	var pusher := Garage.test_car()
	pusher.position.x = 60.0
	add(pusher)
	add(Level.crate(100.0, Vector3(60, 0.5, -NOSE - 0.52)))
	var overturned := Garage.test_car()
	overturned.transform = Transform3D(Basis(Vector3.BACK, PI), Vector3(-60, 0.3, 0))
	add(overturned)
	var hits := [pickup, pusher, overturned].map(_hits_of)

	await ticks(5)
	pickup.throttle = 0.7
	pusher.throttle = 0.5
	overturned.linear_velocity = Vector3.FORWARD * 15.0
	await seconds(2.0)
	pusher.apply_central_impulse(Vector3.BACK * pusher.mass * 2.0)
	overturned.apply_central_impulse(Vector3.RIGHT * overturned.mass * 5.0)
	await seconds(0.2)
	pusher.teleport(Transform3D(Basis(), Vector3(80, Garage.HEIGHT, 0)), Vector3.FORWARD * 9.0)
	await seconds(2.0)
	check(pickup.position.z < -9.0, "the pickup has crossed the sleeper")
	check_eq(hits, [[], [], []])


## A coasting car at the origin, which has just been set rolling.
func _rolling_car(speed: float) -> NsVehicle:
	var car = add(Garage.coasting_car())
	await ticks(5)
	Garage.launch(car, speed)
	return car


## A list that gets each collision of `vehicle`.
func _hits_of(vehicle: NsVehicle) -> Array:
	var hits := []
	vehicle.collided.connect(
		func(body, point, impulse):
			var hit := {body = body, point = point, impulse = impulse}
			hit.local_point = vehicle.to_local(point)
			hit.velocity = vehicle.linear_velocity
			hits.append(hit)
	)
	return hits


## How a car's momentum has changed by its first hit, if it was rolling at `speed` before.
func _momentum_change(car: NsVehicle, hits: Array, speed: float) -> Vector3:
	return car.mass * (hits[0].velocity - Vector3.FORWARD * speed) if hits else Vector3.ZERO


## Returns whether there is a hit to look at.
func _check_one_hit(hits: Array, body: Node, impulse: Vector3, message := "") -> bool:
	check_eq(hits.map(func(hit): return hit.body), [body], message)
	if hits:
		check_near(hits[0].impulse, impulse, 0.05 * impulse.length(), message)
	return not hits.is_empty()


## Two triangles, 3 m high, which face whoever has `left` on the left.
func _upright_face(left: Vector3, right: Vector3) -> PackedVector3Array:
	var up := Vector3.UP * 3.0
	return [left, left + up, right + up, left, right + up, right]

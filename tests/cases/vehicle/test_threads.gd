extends NsTest
## Many vehicles, which the addon steps on several threads.

const Garage := preload("garage.gd")
const MAX_THREADS := "ns_gameplay/simulation/max_threads"
const MANY := 40
## So few are stepped one after the other.
const FEW := 8
const LANE_WIDTH := 30.0


## A level in a physics space of its own. In one that has been used before, the engine would solve
## contacts a little differently.
func _add_level() -> Node:
	var level := SubViewport.new()
	level.own_world_3d = true
	level.add_child(Level.ground(3000.0))
	return add(level)


func _add_cars(level: Node, count: int) -> Array:
	var cars := []
	for lane in count:
		cars.append(Garage.car())
		cars[-1].position.x = LANE_WIDTH * lane
		level.add_child(cars[-1])
	return cars


## Drives `count` cars, and returns all that the first `watched_count` of them did. Some meet what a
## step on another thread cannot handle: a kerb, a script, or a plank that lies loose.
func _drive(count: int, watched_count: int, has_planks: bool) -> Array:
	var level := _add_level()
	var cars := _add_cars(level, count)
	var history := []
	for lane in count:
		var ahead := Vector3(LANE_WIDTH * lane, 0.0, -8.0)
		if lane % FEW == 1:
			level.add_child(Level.box(Vector3(10, 0.24, 1), ahead))
		elif lane % FEW == 2:
			cars[lane].set_script(
				script_from("extends NsVehicle\nfunc _vehicle_step(_delta): pass")
			)
		elif lane % FEW == 3 and has_planks:
			level.add_child(RigidBody3D.new())
			level.get_child(-1).add_child(Level.collider(Vector3(4, 0.06, 1)))
			level.get_child(-1).position = ahead + Vector3.UP * 0.03
		if lane < watched_count:
			cars[lane].gear_changed.connect(func(gear): history.append([lane, gear]))
	for tick in 300:
		for lane in count:
			var is_parked := lane % FEW == 4
			cars[lane].throttle = 0.0 if is_parked else 1.0
			cars[lane].steer = 0.0 if is_parked else 0.1 * sin(0.05 * tick + lane)
		await ticks(1)
		history.append(cars.slice(0, watched_count).map(func(car): return [car.transform, car.rpm]))
	check(cars[1].position.z < -15.0, "the car has crossed its kerb")
	check(history.any(func(entry): return entry == [0, 2]), "a gear change has been signalled")
	level.free()
	await ticks(1)
	return history.map(func(entry): return var_to_bytes(entry))


func test_the_bits_are_the_same_with_any_number_of_threads():
	var drives := []
	for count in [1, 2, 8]:
		ProjectSettings.set_setting(MAX_THREADS, count)
		await ticks(1)
		drives.append(await _drive(MANY, MANY, true))
		check(drives[-1] == drives[0], "%d threads" % count)
	ProjectSettings.set_setting(MAX_THREADS, 0)


func test_a_car_among_many_drives_exactly_as_among_few():
	await ticks(1)
	check(await _drive(MANY, FEW, false) == await _drive(FEW, FEW, false))


func test_a_script_holds_up_no_other_car():
	var cars := _add_cars(_add_level(), MANY)
	var source := "extends NsVehicle\nvar call\nfunc _vehicle_step(_delta): call.call()"
	cars[0].set_script(script_from(source))
	var revs := []
	cars[0].set("call", func(): revs.append(cars[-1].rpm))
	cars[-1].throttle = 1.0
	await ticks(5)
	# The last car has made this tick's step on its thread before the first one's script runs.
	check(revs[-1] > revs[-2], "the engine is gaining revs")
	check_eq(revs[-1], cars[-1].rpm)


func test_a_fast_crash_is_solved_once_though_both_cars_were_read_before_it():
	const SPEED := 60.0
	var results := []
	for count in [2, MANY]:
		var level := _add_level()
		var cars := _add_cars(level, count)
		cars[1].position = cars[0].position + Vector3.FORWARD * 40.3
		cars[1].rotate_y(PI)
		Garage.launch(cars[0], SPEED)
		Garage.launch(cars[1], SPEED)
		await seconds(0.6)
		results.append(cars[0].linear_velocity.z - cars[1].linear_velocity.z)
		check(cars[1].position.z < cars[0].position.z, "they have not passed through each other")
		level.free()
	# Neither body bounces, so the crash leaves them next to no speed apart.
	check_near(results[1], 0.0, 0.05 * SPEED)
	check_near(results[1], results[0], 0.1)


func test_a_signal_can_free_or_move_cars_that_were_stepped_on_other_threads():
	var cars := _add_cars(_add_level(), MANY)
	await ticks(2)
	var place := Transform3D(Basis(), Vector3(0, Garage.HEIGHT, 50))
	var meddle := func(_gear):
		cars[1].free()
		cars[2].teleport(place)
	cars[0].gear_changed.connect(meddle, CONNECT_ONE_SHOT)
	var changes := record(cars[-1].gear_changed)
	for index in [0, 1, 2, -1]:
		cars[index].gear = 0
	await ticks(1)
	check_eq(changes.size(), 1)
	await ticks(1)
	check_near(cars[2].position.distance_to(place.origin), 0.0, 0.01)

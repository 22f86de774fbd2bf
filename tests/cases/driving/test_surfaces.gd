extends "rig.gd"

const SURFACES := ["tarmac", "gravel", "grass", "mud", "ice"]
const PAINTED := """extends NsSurfaceProvider
var ice: NsSurface
var car: NsVehicle
func _get_surface_at(point):
	return ice if point.x > 0.0 and car.speed < 100.0 else null
"""


func test_a_car_brakes_and_corners_as_each_surfaces_grip_says():
	var on_tarmac := Vector2.ZERO
	for title in SURFACES:
		var ground: Node = add(paved(Level.ground(2000.0), title))
		var measured := Vector2(await _braking(), await _cornering(surface(title).grip))
		on_tarmac = measured if title == "tarmac" else on_tarmac
		var ratio := measured / on_tarmac / surface(title).grip
		print("%s: braking %.3f and cornering %.3f of its grip" % [title, ratio.x, ratio.y])
		check_near(ratio.x, 1.0, 0.05, title + ", braking")
		check_near(ratio.y, 1.0, 0.05, title + ", cornering")
		ground.free()


func test_a_surface_slows_and_shakes_a_rolling_car():
	var decelerations := []
	var shakes := []
	for title in ["tarmac", "grass"]:
		var ground: Node = add(paved(Level.ground(2000.0), title))
		var car := await _rolling_car(10.0)
		var start := car.speed
		var shake := 0.0
		for tick in 60:
			await ticks(1)
			shake = maxf(shake, absf(car.linear_velocity.y))
		decelerations.append(start - car.speed)
		shakes.append(shake)
		car.free()
		ground.free()
	var expected := surface("grass").rolling_resistance * EARTH_GRAVITY
	check_near(decelerations[1] - decelerations[0], expected, 0.1 * expected)
	check(shakes[1] > 3.0 * shakes[0], str(shakes))


func test_each_wheel_and_a_character_take_a_zone_before_a_shape_before_the_body():
	var ground: Node = paved(Level.box(Vector3(9, 1, 20), Vector3(-4.5, -0.5, 0)), "grass")
	ground.add_child(paved(Level.collider(Vector3(9, 1, 20)), "gravel"))
	ground.get_child(-1).position.x = 9.0
	add(ground)
	add(paved(Level.area(Vector3(9, 0.2, 2), Vector3(0, 0, -1.25)), "mud"))
	var puddle: Area3D = add(paved(Level.area(Vector3(1, 0.2, 9), Vector3(0.75, 0, -5)), "ice"))
	puddle.priority = 1
	var car := vehicle("hatchback")
	var walkers := [Vector3(-3, 0, 5), Vector3(3, 0, 5), Vector3(3, 0, -1)].map(spawn)
	await ticks(20)
	var tags := (car.get_wheels() + walkers).map(func(it): return it.get_surface().tag)
	check_eq(tags, [&"mud", &"ice", &"grass", &"gravel", &"grass", &"gravel", &"mud"])
	for wheel in car.get_wheels():
		check_eq(wheel.surface_friction, wheel.get_surface().grip)
	puddle.free()
	await ticks(2)
	check_eq(car.get_wheels()[1].get_surface(), surface("mud"))


func test_a_script_answers_for_a_painted_terrain_and_may_read_the_vehicle():
	var provider: NsSurfaceProvider = script_from(PAINTED).new()
	add(paved(Level.ground(), "tarmac", provider))
	provider.ice = surface("ice")
	provider.car = vehicle("hatchback")
	await ticks(20)
	var grips: Array = provider.car.get_wheels().map(func(it): return it.surface_friction)
	check_eq(grips, [1.0, surface("ice").grip, 1.0, surface("ice").grip])


func test_many_cars_on_other_threads_feel_the_same_surface():
	add(paved(Level.ground(), "ice"))
	var cars := range(40).map(func(index): return vehicle("kart", Vector3(index * 3 - 60, 0, 0)))
	add(paved(Level.area(Vector3(2, 1, 9)), "mud"))
	await ticks(20)
	for index in cars.size():
		var expected := surface("mud" if index == 20 else "ice").grip
		check_eq(cars[index].get_wheels()[0].surface_friction, expected)


func test_a_slalom_across_every_surface_has_no_correction():
	await run_on_each_seed(_slalom_online)
	check_always("correction", 0.0)


func _slalom_online():
	await serve()
	everywhere("Ground", func(): return paved(Level.ground(2000.0), "tarmac"))
	for index in range(1, 5):
		var strip := Level.area.bind(Vector3(200, 1, 12), Vector3(0, 0, -12.0 * index))
		everywhere(SURFACES[index], func(): return paved(strip.call(), SURFACES[index]))
	var cars := everywhere("Car", hatchback.bind(1))
	await settle()
	measure_corrections(1)
	var seen := {}
	for tick in 540:
		cars[1].throttle = 0.7
		cars[1].steer = 0.15 * cos(tick / 20.0)
		await ticks(1)
		seen[cars[2].get_wheels()[0].get_surface()] = true
	check(SURFACES.all(func(title): return surface(title) in seen), "on a remote copy")


## A hatchback in neutral, with no drag.
func _rolling_car(speed: float) -> NsVehicle:
	var car := vehicle("hatchback")
	car.aerodynamics.enabled = false
	car.drivetrain.enabled = false
	await ticks(30)
	car.teleport(car.transform, Vector3.FORWARD * speed)
	await ticks(5)
	return car


func _braking() -> float:
	var car := await _rolling_car(25.0)
	car.brake = 1.0
	await seconds(0.4)
	var start := car.speed
	await seconds(1.5)
	var deceleration := (start - car.speed) / 1.5
	car.free()
	return deceleration


## The greatest sideways acceleration over a quarter of a second, as the steering is wound on.
func _cornering(grip: float) -> float:
	var car := await _rolling_car(22.0 * sqrt(grip))
	car.steering.speed_limit_mode = NsVehicleSteering.SPEED_LIMIT_NONE
	var greatest := 0.0
	for quarter in 24:
		var sum := 0.0
		for tick in 15:
			car.steer += 0.001
			car.add_force(-car.basis.z * car.mass * 5.0 * (22.0 * sqrt(grip) - car.speed))
			await ticks(1)
			sum += absf(car.acceleration.x) / 15.0
		greatest = maxf(greatest, sum)
	car.free()
	return greatest

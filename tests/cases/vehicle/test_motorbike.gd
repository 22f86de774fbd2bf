extends NsTest
## When a motorbike stays up, and when it falls.

const Fleet := preload("fleet.gd")
const Garage := preload("garage.gd")


func test_a_car_knocks_a_motorbike_over_and_it_lies_until_it_is_recovered():
	add(Level.ground(400.0))
	var bikes := []
	for controller in [NsVehicle.CONTROLLER_NONE, NsVehicle.CONTROLLER_AUTHORITY]:
		for speed in [10.0, 20.0]:
			var lane := Vector3.RIGHT * 30.0 * bikes.size()
			var across := Transform3D(Basis(Vector3.UP, PI / 2.0), lane + Vector3.FORWARD * 4.0)
			var bike := Fleet.spawn(add(Node3D.new()), "motorbike", across)
			var car := Fleet.spawn(add(Node3D.new()), "hatchback", Transform3D(Basis(), lane))
			bike.controller_peer = controller
			car.controller_peer = NsVehicle.CONTROLLER_NONE
			for vehicle in [bike, car]:
				vehicle.collision_mask |= Fleet.LAYER
			Garage.launch(car, speed)
			bikes.append(bike)
	await seconds(6.0)
	for bike in bikes:
		check_between(Garage.tilt(bike), 75.0, 180.0, "motorbike %d" % bikes.find(bike))
		check(bike.try_recover())
	await seconds(1.5)
	for bike in bikes:
		check_between(Garage.tilt(bike), 0.0, 1.0)


func test_a_parked_motorbike_stands_across_a_slope_and_takes_a_nudge():
	add(Garage.placed(Level.ground(), Basis(Vector3.BACK, deg_to_rad(15.0))))
	var bike := Fleet.spawn(add(Node3D.new()), "motorbike")
	bike.controller_peer = NsVehicle.CONTROLLER_NONE
	await seconds(1.0)
	bike.apply_impulse(Vector3.LEFT * 80.0, Vector3.UP)
	await seconds(2.0)
	check_between(Garage.tilt(bike), 0.0, 1.0)

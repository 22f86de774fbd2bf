extends GroupTest
## What rides on a vehicle, and how things enter and leave the predicted group.

## Where a driver gets out, measured from the seat.
const DOOR := Vector3(-1.5, -0.4, 0)


## A flatbed of 6 t with a rim round its bed, for the first client.
func _truck() -> NsVehicle:
	var truck := NsVehicle.new()
	truck.mass = 6000.0
	truck.controller_peer = id(1)
	truck.position.y = Garage.HEIGHT
	truck.center_of_mass_mode = RigidBody3D.CENTER_OF_MASS_MODE_CUSTOM
	truck.add_child(Level.collider(Vector3(3, 0.4, 10)))
	for z in [-3.5, 3.5]:
		for x in [-1.4, 1.4]:
			var wheel := NsVehicleSuspension.new()
			wheel.position = Vector3(x, Garage.RADIUS - Garage.HEIGHT, z)
			truck.add_child(wheel, true)
	return truck


func _carry():
	await serve_road(3)
	var trucks := everywhere("Truck", _truck)
	var loads := {
		"a crate": everywhere("Crate", crate.bind(Vector3(0.8, 1.3, -3), 0.6)),
		"a rider": everywhere("Rider", pedestrian.bind(2, Vector3(-0.8, 1.0, -3))),
		"a car": everywhere("Car", car.bind(0, Vector3(0, 0.9, 2))),
	}
	loads["a car"][0].controller_peer = NsVehicle.CONTROLLER_NONE
	# The truck passes the bystander, and so enters and leaves that client's group.
	everywhere("Bystander", pedestrian.bind(3, Vector3(random.randf_range(5.0, 8.0), 0, -45)))
	await settle()
	await seconds(1.0)
	var was_predicted := [false]
	var watch := func():
		was_predicted[0] = was_predicted[0] or trucks[3] in network(3).get_predicted_group()
		for load_name in loads:
			var place_on := func(at):
				var node: Node3D = loads[load_name][at]
				return trucks[at].to_local((node.visual if node is KCC else node).global_position)
			for at in [1, 2, 3]:
				measure(load_name, place_on.call(at).distance_to(place_on.call(0)))
	var drive := func(time):
		trucks[1].throttle = clampf(18.0 - trucks[1].speed, 0.0, 1.0)
		trucks[1].steer = 0.1 * cos(time * PI)
	await watch_for(14.0, watch, drive)
	check(trucks[0].speed > 10.0, str(trucks[0].speed))
	check(was_predicted[0] and not trucks[3] in network(3).get_predicted_group())


func test_what_rides_on_a_truck_is_drawn_on_it_for_everyone():
	await run_on_each_seed(_carry)
	for load_name in ["a crate", "a rider", "a car"]:
		check_always(load_name, 0.1)


## A car and a ball pass a player who stands still.
func _pass_by():
	await serve_road(2)
	var cars := everywhere("Car", car.bind(2, Vector3(4, 0, 100)))
	var build_ball := func():
		var ball := crate(Vector3(-2, 1, 40))
		ball.gravity_scale = 0.0
		ball.linear_damp_mode = RigidBody3D.DAMP_MODE_REPLACE
		return ball
	var balls := everywhere("Ball", build_ball)
	everywhere("Player", pedestrian.bind(1))
	await settle()
	var speed := random.randf_range(15.0, 25.0)
	Garage.launch(cars[0], speed)
	balls[0].linear_velocity = Vector3.FORWARD * 8.0
	var drive := func(_time): cars[2].throttle = clampf(speed - cars[2].speed + 0.2, 0.0, 1.0)
	await watch_for(1.0, func(): pass, drive)
	var meters := [
		speed_meter(cars[1], func(): return cars[0].speed),
		speed_meter(balls[1], func(): return 8.0)
	]
	var sizes_of_group := [1]
	var watch := func():
		for meter in meters:
			meter.call()
		sizes_of_group.append(network(1).get_predicted_group().size())
	await watch_for(10.0, watch, drive)
	check_eq([sizes_of_group[1], sizes_of_group.max(), sizes_of_group[-1]], [1, 3, 1])
	check(cars[1].freeze and balls[1].freeze)


func test_a_body_keeps_its_speed_as_it_joins_and_leaves_the_group():
	await run_on_each_seed(_pass_by)
	check_always("change of speed", 0.25)


## A player is put into a moving car from afar, and later jumps out of it.
func _get_in_and_out():
	await serve_road(1)
	var cars := everywhere("Car", car.bind(0, Vector3(50, 0, 0)))
	var seats := cars.map(func(vehicle): return place(vehicle, "Seat", NsSeat.new))
	for seat in seats:
		seat.action.exits = [place(seat, "Exit", Marker3D.new)]
		seat.action.exits[0].position = DOOR
	seats[0].action.vacated.connect(func(_user): cars[0].controller_peer = id(0))
	var copies := everywhere("Player", pedestrian.bind(1))
	copies.map(func(kcc): place(kcc, "Interaction", NsInteractionComponent.new))
	await settle()
	var speed := random.randf_range(15.0, 25.0)
	Garage.launch(cars[0], speed)
	await seconds(1.0)
	var meter := speed_meter(cars[1], func(): return cars[0].linear_velocity.length())
	await watch_for(0.5, meter)
	copies[0].attach_to(seats[0])
	cars[0].controller_peer = id(1)
	await watch_for(3.0 + random.randf(), meter)

	measure_corrections(1)
	check(seats[1].leave())
	await watch_for(4.0, meter)
	check(cars[1].freeze and cars[0].speed > 10.0)


func test_a_driver_gets_in_and_out_at_speed():
	await run_on_each_seed(_get_in_and_out)
	check_always("change of speed", 0.25)
	check_always("correction", 0.5)

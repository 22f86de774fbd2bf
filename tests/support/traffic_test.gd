class_name TrafficTest
extends NetworkTest
## The base of multiplayer tests of vehicles.

const Garage := preload("res://cases/vehicle/garage.gd")
const DELTA := 1.0 / 60.0


## Starts a game on a wide, level ground.
func serve_road(client_count := 2):
	await serve(client_count)
	everywhere("Ground", Level.ground.bind(4000.0))


## A car for the peer at `index`, whose wheels have visuals.
func car(index: int, position := Vector3.ZERO, vehicle: NsVehicle = null) -> NsVehicle:
	vehicle = Garage.on_wheels(vehicle if vehicle else NsVehicle.new())
	vehicle.position += position
	vehicle.controller_peer = id(index)
	for wheel in Garage.wheels(vehicle):
		wheel.add_child(Node3D.new())
	return vehicle


## Weaves at `speed` for some seconds, and calls `watch` in each drawn frame.
func slalom(vehicle: NsVehicle, speed: float, duration: float, watch := Callable()):
	for tick in roundi(duration / DELTA):
		vehicle.throttle = clampf(speed - vehicle.speed + 0.3, 0.0, 1.0)
		vehicle.steer = 0.5 * cos(tick * DELTA * PI)
		await frames(1)
		if watch:
			watch.call()
		await ticks(0)


## Brakes to a stop, and waits until every peer has the stopped state.
func stop(vehicle: NsVehicle):
	vehicle.throttle = 0.0
	vehicle.steer = 0.0
	vehicle.brake = 1.0
	vehicle.handbrake = 1.0
	await seconds(6.0)


## The distances of the corrections that [method record] has collected, in rising order.
func sizes(corrections: Array) -> Array:
	var distances := corrections.map(func(arguments): return arguments[0].distance)
	distances.sort()
	return distances


## Returns a function to call in each frame. It appends to `ratios` the distance that the vehicle
## has moved since the last call, divided by the distance that its speed predicts.
func pace(vehicle: NsVehicle, ratios: Array) -> Callable:
	# A lambda captures a variable by value, so the position that it updates is kept in an array.
	var last := [null]
	return func():
		if last[0] != null:
			var step: float = vehicle.global_position.distance_to(last[0])
			ratios.append(step / (vehicle.local_velocity.length() * DELTA))
		last[0] = vehicle.global_position

extends NsTest
## Saving, loading and teleporting a vehicle with what it tows.

const Fleet := preload("fleet.gd")
const Garage := preload("garage.gd")
## The hitch in the shipped truck's space, and in its trailer's.
const HITCH_ON_TRUCK := Vector3(0.0, 0.85, 3.5)
const HITCH_ON_TRAILER := Vector3(0.0, 0.85, -4.1)

var _truck: NsVehicle
var _trailer: RigidBody3D


func test_a_state_holds_the_trailer():
	_add_truck()
	_truck.throttle = 1.0
	_truck.steer = 0.7
	await seconds(3.0)
	var state := _truck.save_state()
	await seconds(1.0)
	var places := [_truck.global_position, _trailer.global_position]
	await seconds(2.0)
	check(_truck.load_state(state))
	await seconds(1.0)
	check_near(_truck.global_position, places[0], 0.02)
	check_near(_trailer.global_position, places[1], 0.02)


func test_a_state_of_the_first_format_brings_the_trailer_along():
	_add_truck()
	await ticks(2)
	check(
		_truck.load_state(
			FileAccess.get_file_as_bytes("res://cases/vehicle/samples/truck_state_1.bin")
		)
	)
	check_near(_truck.global_position, Vector3(0.0, 0.0, -13.675), 0.01)
	await seconds(1.0)
	_check_hitched_and_upright()
	check_between(_truck.speed, 6.0, 9.0)


func test_a_state_whose_trailer_has_gone_loads_with_a_warning():
	_add_truck()
	await ticks(2)
	var state := _truck.save_state()
	for path in ["TrailerLeft", "TrailerRight", "../Hitch", "../Trailer"]:
		_truck.get_node(path).free()
	_truck.teleport(Transform3D(Basis(), Vector3.RIGHT * 20.0))
	expect_error("towed bodies that do not match")
	check(_truck.load_state(state))
	check_near(_truck.global_position, Vector3.ZERO, 0.02)


func test_a_teleport_keeps_the_angle_at_the_hitch_and_sets_the_trailer_on_its_wheels():
	_add_truck()
	await ticks(2)
	var tipped := Basis(Vector3.UP, 0.4) * Basis(Vector3.BACK, PI / 2.0)
	var hitch := _truck.global_transform * HITCH_ON_TRUCK
	_trailer.global_transform = Transform3D(tipped, hitch - tipped * HITCH_ON_TRAILER)
	_truck.teleport(Transform3D(Basis(Vector3.UP, 2.0), Vector3(30.0, 0.0, 5.0)))
	await seconds(1.0)
	_check_hitched_and_upright()
	check_near(_trailer.global_rotation.y, 2.4, 0.01)
	check_near(_truck.global_position, Vector3(30.0, 0.0, 5.0), 0.02)


func test_a_teleport_takes_a_jointed_body_that_has_no_wheels():
	add(Level.ground())
	var car = add(Garage.car())
	var crate = add(Level.crate(50.0, Vector3(0.0, 0.5, 4.0)))
	var joint := PinJoint3D.new()
	joint.position = Vector3(0.0, 0.5, 3.0)
	joint.node_a = car.get_path()
	joint.node_b = crate.get_path()
	add(joint)
	await ticks(10)
	car.teleport(car.global_transform.translated(Vector3.RIGHT * 50.0))
	await seconds(0.5)
	check_near(crate.position, Vector3(50.0, 0.5, 4.0), 0.05)


func _add_truck():
	add(Level.ground())
	_truck = Fleet.spawn(add(Node3D.new()), "truck")
	_trailer = Fleet.bodies(_truck)[1]


func _check_hitched_and_upright():
	check_near(
		_trailer.global_transform * HITCH_ON_TRAILER, _truck.global_transform * HITCH_ON_TRUCK, 0.02
	)
	check_between(Garage.tilt(_truck), 0.0, 2.0)
	check_between(Garage.tilt(_trailer), 0.0, 2.0)

extends "leg.gd"
## The vehicles.

var _car: NsVehicle


func get_steps() -> Array[Callable]:
	return [
		_gets_into_a_car,
		_drives_off_with_a_rising_note,
		_steers_left_and_leaves_skid_marks,
		_brakes_and_gets_out,
		_drives_every_other_vehicle,
		_reads_the_gauges,
		_lifts_a_barrel_with_the_crane,
		_drives_up_to_the_top_of_the_loop,
		_hangs_there,
		_comes_out_of_the_loop,
		_is_avoided_by_the_traffic,
		_sees_the_traffic_keep_to_the_track,
	]


func _gets_into_a_car() -> bool:
	await visit("Garage")
	_car = station.get_node("Hatchback")
	return await get_into(_car)


func _drives_off_with_a_rising_note() -> bool:
	var engine: AudioStreamPlayer3D = _car.get_node("Effects/Sounds/Engine")
	var idle := engine.pitch_scale
	var is_fast := await hold(KEY_W, func() -> bool: return _car.speed > 9.0)
	var is_aboard := player.global_position.distance_to(_car.global_position) < 1.5
	return is_fast and is_aboard and engine.pitch_scale > 2.0 * idle and engine.volume_linear > 0.2


func _steers_left_and_leaves_skid_marks() -> bool:
	send_key(KEY_SPACE, true)
	var has_turned := await hold(KEY_A, func() -> bool: return _car.rotation.y > PI / 4)
	send_key(KEY_SPACE, false)
	var marks: MultiMeshInstance3D = _car.get_node("Effects/SkidMarks")
	return has_turned and marks.multimesh.visible_instance_count > 10


func _brakes_and_gets_out() -> bool:
	var has_stopped := await hold(KEY_S, func() -> bool: return _car.speed < 0.1)
	await tap(KEY_E, 1.0)
	return has_stopped and player.is_on_floor() and player.camera.current


func _drives_every_other_vehicle() -> bool:
	for path: String in ["Motorbike", "Kart", "DriftCar", "SportsCar", "OffRoader", "Truck/Truck"]:
		await visit("Garage")
		_car = station.get_node(path)
		var bay := station.to_local(_car.global_position).x
		await walk_to(0, -1)
		await walk_to(bay - 2.2 if path.begins_with("Truck") else bay, -1)
		if (
			not await get_into(_car)
			or not await hold(KEY_W, func() -> bool: return _car.speed > 3.0)
		):
			return false
	return true


func _reads_the_gauges() -> bool:
	await visit("Cockpit")
	_car = station.get_node("Roadster")
	var needle: Node3D = _car.get_node("Cockpit/Gauges/Speedometer/Needle")
	var rest := needle.rotation.z
	if not await get_into(_car) or not await hold(KEY_W, func() -> bool: return _car.speed > 11.0):
		return false
	# The dial has 240 km/h on three quarters of a turn.
	var shown := (rest - needle.rotation.z) / (1.5 * PI) * 240.0
	return absf(shown - _car.speed * 3.6) < 2.0


func _lifts_a_barrel_with_the_crane() -> bool:
	await visit("Crane")
	var barrel: Node3D = station.get_node("Barrel1")
	if not await get_into(station.get_node("Crane")):
		return false
	await tap(KEY_M)
	await tap(KEY_K, 1.0)
	await tap(KEY_I, 2.5)
	await tap(KEY_O, 1.0)
	await tap(KEY_J, 1.5)
	await wait(1.0)
	return barrel.position.y > 3.0 and barrel.position.x < -3.0


func _drives_up_to_the_top_of_the_loop() -> bool:
	await visit("Loop")
	_car = station.get_node("Kart")
	if not await get_into(_car):
		return false
	await hold(KEY_W, func() -> bool: return _car.speed > 18.0)
	return await until(func() -> bool: return _car.position.y > 14.0)


func _hangs_there() -> bool:
	await hold(KEY_S, func() -> bool: return _car.speed < 0.2)
	await wait(1.0)
	return _car.position.y > 14.0 and _car.basis.y.y < -0.5 and absf(_car.speed) < 1.5


func _comes_out_of_the_loop() -> bool:
	var is_out := await hold(KEY_W, func() -> bool: return _car.position.z < -55.0)
	return is_out and _car.basis.y.y > 0.99 and absf(_car.position.x - 8.0) < 3.5


func _is_avoided_by_the_traffic() -> bool:
	await visit("Track")
	var is_clear := func(car: NsVehicle) -> bool: return car.position.distance_to(place) > 60.0
	await until(func() -> bool: return _traffic().all(is_clear))
	await walk_to(-17, 0)
	var start := place
	var is_near := func(car: NsVehicle) -> bool: return car.position.distance_to(place) < 6.0
	if not await until(func() -> bool: return _traffic().any(is_near)):
		return false
	await wait(2.0)
	return place.distance_to(start) < 0.01 and await walk_to(-17, 11)


func _sees_the_traffic_keep_to_the_track() -> bool:
	await wait(6.0)
	var is_on_course := func(car: NsVehicle) -> bool:
		return car.speed > 5.0 and absf((car.get_node("AI") as NsVehicleAI).lateral_error) < 1.0
	return _traffic().all(is_on_course)


func _traffic() -> Array[Node]:
	return station.find_children("Traffic*", "NsVehicle")

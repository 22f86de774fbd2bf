extends MassTest
## The addon's nodes, called from nodes whose thread group is a sub-thread, and from other threads.

const Barrage := preload("barrage.gd")
const Playground := preload("playground.gd")
const WORKER := """extends Node
var work: Callable
func _physics_process(_delta):
	work.call()
"""
const WALKER := """extends KCC
var floor_ticks := 0
func _physics_process(_delta):
	if is_controlled_here():
		set_input_direction(Vector3.FORWARD)
		set_input(&"sprint", true)
		add_look_rotation(Vector2(0, 0.01))
	floor_ticks += int(is_on_floor() and data.is_grounded and velocity.z < 0.0)
	if floor_ticks == 20:
		jump()
"""


class Refusals:
	extends Logger
	var text := ""

	func _log_error(_function, _file, _line, code, _rationale, _notify, _type, _backtraces):
		text += code


## Calls `work` on each tick, from a thread group of its own.
func in_sub_thread(work: Callable) -> Node:
	var worker: Node = script_from(WORKER).new()
	worker.work = work
	worker.process_thread_group = Node.PROCESS_THREAD_GROUP_SUB_THREAD
	return add(worker)


func test_input_from_a_sub_thread_acts_in_its_tick():
	add(Level.ground())
	var walkers := []
	for index in 8:
		var kcc: KCC = script_from(WALKER).new()
		kcc.position.x = 3.0 * index
		if index > 0:
			kcc.process_thread_group = Node.PROCESS_THREAD_GROUP_SUB_THREAD
		walkers.append(add(kcc))
	await seconds(1.0)
	check(walkers[0].position.z < -4.0 and walkers[0].position.y > 0.1)
	for kcc in walkers:
		check_near(kcc.position * Vector3(0, 1, 1), walkers[0].position, 1e-5)
		check_eq(kcc.get_look_rotation(), walkers[0].get_look_rotation())


func test_a_vehicle_is_driven_from_a_sub_thread():
	add(Level.ground())
	var vehicles := [add(van()), add(van(Vector3(50, 0, 0)))]
	var drive := func(vehicle):
		vehicle.throttle = 1.0 if vehicle.speed < 5.0 else 0.0
		vehicle.set_custom_input(0, 0.5)
	in_sub_thread(drive.bind(vehicles[0]))
	for tick in 120:
		drive.call(vehicles[1])
		await ticks(1)
	check(vehicles[0].speed > 4.0)
	check_near(vehicles[0].speed, vehicles[1].speed, 0.01)
	check_eq(vehicles[0].get_custom_input(0), 0.5)


func test_the_shipped_player_and_car_work_in_a_sub_thread_group():
	add(Level.ground())
	var group: Node3D = add(Node3D.new())
	group.process_thread_group = Node.PROCESS_THREAD_GROUP_SUB_THREAD
	var player: KCC = (
		load("res://addons/ns_gameplay/prefabs/first_person_player.tscn").instantiate()
	)
	player.capture_mouse = false
	group.add_child(player)
	var other: KCC = load("res://addons/ns_gameplay/prefabs/third_person_player.tscn").instantiate()
	other.controller_peer = KCC.CONTROLLER_NONE
	other.position.x = -9.0
	group.add_child(other)
	await ticks(2)
	Input.action_press(&"ns_forward")
	await seconds(0.5)
	Input.action_release(&"ns_forward")
	check(player.position.z < -1.5)

	var car: NsVehicle = load("res://addons/ns_gameplay/prefabs/car.tscn").instantiate()
	car.position = player.position + Vector3.RIGHT * 2
	group.add_child(car)
	await seconds(0.3)
	check(player.interaction.interact(car.get_node("DriverSeat")).succeeded)
	await ticks(2)
	Input.action_press(&"ns_throttle")
	await seconds(1.0)
	Input.action_release(&"ns_throttle")
	check(car.speed > 2.0)


func test_a_question_for_the_physics_space_is_refused_once():
	var kcc := person()
	var answers := []
	expect_error("can_fit_at() works only on the main thread")
	in_sub_thread(func(): answers.append(kcc.can_fit_at(Vector3.UP * 9)))
	await ticks(3)
	check_eq(answers, [false, false, false])


func test_a_free_running_thread_can_give_input_but_not_read():
	add(Level.ground())
	var kcc := person()
	await ticks(2)
	expect_error("is_on_floor() works only on the main thread")
	var thread := Thread.new()
	var work := func():
		kcc.set_input_direction(Vector3.FORWARD)
		return kcc.is_on_floor()
	thread.start(work)
	check_eq(thread.wait_to_finish(), false)
	await seconds(0.5)
	check(kcc.position.z < -1.5)


func test_each_reading_in_a_sub_thread_is_true_or_refused():
	tolerate_errors()
	var playground: Playground = add(Playground.new())
	for tick in 9:
		playground.act(tick)
		await ticks(1)
	var readings := []
	for object in playground.cast.values().filter(is_instance_valid):
		for method in ClassDB.class_get_method_list(object.get_class(), true):
			var is_reading: bool = method.name.get_slice("_", 0) in ["get", "is", "has"]
			if is_reading and method.args.size() == method.default_args.size():
				readings.append(Callable(object, method.name))
	var expected := readings.map(func(reading): return reading.call())
	var actual := []
	var refusals := Refusals.new()
	OS.add_logger(refusals)
	var worker := in_sub_thread(func(): actual.assign(readings.map(func(it): return it.call())))
	await after_moves()
	worker.free()
	OS.remove_logger(refusals)
	for index in readings.size():
		if readings[index].get_method() + "() works only on the main" not in refusals.text:
			check_eq(summary(actual[index]), summary(expected[index]), str(readings[index]))


## What can be compared of a value whose objects are made anew for each reading.
func summary(value):
	if value is Array:
		return value.map(summary)
	return value.get_class() if value is RefCounted else value


func test_hostile_calls_from_several_sub_threads_neither_panic_nor_hang():
	tolerate_errors()
	var playground: Playground = add(Playground.new())
	await ticks(3)
	var targets := playground.cast.values().filter(func(it): return it is Node)
	var finished := [false, false, false]
	for index in finished.size():
		var work := func():
			if not finished[index]:
				try_every_method(targets)
				finished[index] = true
		in_sub_thread(work)
	await ticks(3)
	check_eq(finished, [true, true, true])


func test_several_sub_threads_can_set_and_read_one_node_at_once():
	var playground: Playground = add(Playground.new())
	await ticks(3)
	var targets := playground.cast.values().filter(func(it): return it is Node)
	var properties := [&"radius", &"active", &"controller_peer", &"enabled", &"max_distance"]
	var finished := [false, false, false]
	for index in finished.size():
		var work := func():
			if finished[index]:
				return
			for target in targets:
				for property in properties.filter(func(it): return it in target):
					for repeat in 100:
						target.set(property, target.get(property))
			finished[index] = true
		in_sub_thread(work)
	await ticks(3)
	check_eq(finished, [true, true, true])


func try_every_method(targets: Array):
	for target in targets:
		for method in ClassDB.class_get_method_list(target.get_class(), true):
			if not method.flags & METHOD_FLAG_VIRTUAL:
				try_call(target, method.name, Barrage._argument_lists(method.args, [])[0])


func try_call(target: Object, method: StringName, arguments: Array):
	target.callv(method, arguments)

extends CharacterTest
## Scripts that extend the classes, call back into them, free them and give them bad values.

const OVERRIDES := """
func _enter_tree(): pass
func _exit_tree(): pass
func _ready(): pass
func _process(_delta): pass
"""


func test_a_script_can_override_every_virtual_and_its_input_acts_in_the_same_tick():
	add(Level.ground())
	var source := (
		"extends KCC"
		+ OVERRIDES
		+ "func _physics_process(_delta): set_input_direction(Vector3.RIGHT)"
	)
	var kcc := spawn(Vector3.ZERO, script_from(source).new())
	zone(Vector3.ONE * 9, Vector3.ZERO, [Mud.new()], OVERRIDES)
	await ticks(1)
	check(kcc.position.x > 0.0)
	await seconds(0.5)
	check_near(level_speed(kcc), 2.5, 0.001)


func test_a_scene_loads_on_a_thread_and_each_instance_has_its_own_processors():
	var original := KCC.new()
	environment(original).speed = 3.0
	original.processors.append(Mud.new())
	original.visual = Node3D.new()
	original.add_child(original.visual)
	original.visual.owner = original
	provide(original, [KCCLaunchProcessor.new()]).owner = original
	var scene := PackedScene.new()
	scene.pack(original)
	original.free()
	ResourceSaver.save(scene, "user://character.tscn")
	# The engine's own threaded loading leaks an object now and then.
	var thread := Thread.new()
	thread.start(ResourceLoader.load.bind("user://character.tscn"))
	scene = thread.wait_to_finish()
	DirAccess.remove_absolute("user://character.tscn")
	thread.start(scene.instantiate)
	var first: KCC = thread.wait_to_finish()
	var second: KCC = scene.instantiate()
	environment(second).speed = 9.0
	second.free()
	add(Level.ground())
	add(first).set_input_direction(Vector3.RIGHT)
	await seconds(0.5)
	check_near(level_speed(first), 1.5, 0.001)
	check_eq([first.visual, first.processors.size()], [first.get_child(0), 7])


func call_everything(kcc: KCC):
	kcc.radius = 0.3
	kcc.processors = kcc.processors
	kcc.active = true
	kcc.visual = null
	kcc.add_look_rotation(Vector2.ONE * 0.01)
	kcc.try_set_height(1.7)
	kcc.can_fit_at(Vector3.ZERO)
	kcc.execute_stage(&"other")
	kcc.data.get_hits()
	kcc.get_processors()
	kcc.get_stage_trace()
	environment(kcc).speed = 4.0
	NsCollision.refresh()


func test_every_hook_and_signal_can_call_back():
	add(Level.ground())
	var source := "var call_back: Callable\nvar seen := {}\n"
	var hooks := [
		"on_enter",
		"on_exit",
		"on_stay",
		"on_interpolate",
		"begin_move",
		"set_gravity",
		"after_move_step",
		"end_move"
	]
	for hook in hooks:
		source += "func _%s(kcc, _d):\n\tseen['%s'] = true\n\tcall_back.call(kcc)\n" % [hook, hook]
	var caller := processor(source)
	caller.call_back = call_everything
	zone(Vector3.ONE, Vector3.ZERO, [caller])
	var kcc := spawn()
	for emitted in [
		kcc.jumped, kcc.left_ground, kcc.interaction_started, kcc.interaction_stopped, kcc.landed
	]:
		emitted.connect(
			func(..._arguments):
				call_everything(kcc)
				kcc.load_state(kcc.save_state())
		)
	kcc.jump()
	await seconds(1.0)
	check(caller.seen.size() == hooks.size() and kcc.is_on_floor())


func test_a_character_can_be_freed_or_removed_from_any_hook():
	add(Level.ground())
	for hook in [
		"on_enter",
		"begin_move",
		"set_kinematic_speed",
		"after_move_step",
		"end_move",
		"on_stay",
		"on_interpolate"
	]:
		var freed := walker(Vector3.ZERO, 90.0, Vector3.RIGHT)
		var data := freed.data
		freed.processors.append(processor("func _%s(kcc, _d): kcc.free()" % hook, 5.0))
		freed.processors.append(Jetpack.new())
		var removed := walker(Vector3.ZERO, 90.0, Vector3.RIGHT)
		removed.processors.append(
			processor(
				"func _%s(kcc, _d): if kcc.get_parent(): kcc.get_parent().remove_child(kcc)" % hook
			)
		)
		await ticks(2)
		check(
			not is_instance_valid(freed) and not removed.is_inside_tree() and data.delta == 0.0,
			hook
		)
		removed.free()


func test_stepping_saving_and_loading_are_refused_during_a_move():
	var kcc := spawn()
	kcc.processors.append(
		processor("func _end_move(kcc, _d):\n\tkcc.step(1.0)\n\tkcc.save_state()")
	)
	expect_error("cannot be called during a move", 2)
	await ticks(6)
	check_near(kcc.velocity.y, -GRAVITY / 10, 0.001)


func test_nan_and_infinity_each_give_one_message_and_change_nothing():
	add(Level.ground())
	for bad in [NAN, INF]:
		var kcc := spawn()
		await ticks(1)
		var before := kcc.save_state()
		var calls := []
		var methods := ["set_input_direction", "set_input_velocity", "teleport"]
		for push in ["velocity", "impulse", "force", "acceleration", "delta"]:
			methods.append("add_external_" + push)
		for method in methods:
			calls.append(kcc.call.bind(method, Vector3(0, bad, 0)))
		calls += [
			kcc.step.bind(bad),
			kcc.try_set_height.bind(bad),
			kcc.set_look_rotation.bind(Vector2(bad, 0)),
			kcc.add_look_rotation.bind(Vector2(0, bad)),
			kcc.set_input.bind(&"x", bad)
		]
		for name in [
			"gravity", "kinematic_velocity", "dynamic_velocity", "target_position", "up_direction"
		]:
			calls.append(kcc.data.set.bind(name, Vector3(bad, 0, 0)))
		calls += [
			kcc.data.set.bind("kinematic_speed", bad),
			kcc.set.bind("velocity", Vector3.ONE * bad),
			kcc.set.bind("floor_max_angle", bad)
		]
		for repeat in 2:
			for bad_call in calls:
				bad_call.call()
				check_eq(kcc.save_state(), before, str(bad_call))
		kcc.radius = bad
		check_near(kcc.radius, RADIUS, 1e-6)
	expect_error("cannot be", 2 * 22)


func test_a_position_that_is_not_finite_is_taken_back():
	add(Level.ground())
	var kcc := spawn(Vector3.RIGHT)
	await ticks(1)
	expect_error("the transform cannot be")
	kcc.position.x = NAN
	await ticks(1)
	check_eq(kcc.position, Vector3.RIGHT)


func test_a_null_or_freed_processor_gives_one_message_and_the_others_run():
	add(Level.ground())
	var kcc := walker(Vector3.ZERO, 5.0, Vector3.RIGHT)
	var freed := Node.new()
	kcc.processors.append_array([null, freed, Curve.new()])
	freed.free()
	for text in [
		"[6] is left out: it is null",
		"[7] is left out: it is a null or freed object",
		"[8] is left out: it is Curve"
	]:
		expect_error(text)
	expect_error("a modifier cannot be", 2)
	check(not kcc.add_modifier(null) and not kcc.add_modifier(freed))
	await seconds(1.0)
	check_near(kcc.position, Vector3.RIGHT * 5, 0.001)


func test_a_scaled_parent_gives_one_message_and_leaves_the_character_as_it_was():
	add(Level.ground())
	for scale in [Vector3.ONE * 2, Vector3(1, 3, 0.5), Vector3(-1, 1, 1)]:
		var parent: Node3D = add(Node3D.new())
		var kcc := spawn(Vector3(1, 0, 2))
		kcc.reparent(parent)
		await ticks(1)
		parent.scale = scale
		await ticks(5)
		check(kcc.global_transform.is_equal_approx(Transform3D(Basis(), Vector3(1, 0, 2))))
		kcc.set_input_direction(Vector3.RIGHT)
		kcc.add_look_rotation(Vector2(0, 1))
		await seconds(0.5)
		check_near(kcc.velocity, Vector3.RIGHT * 5, 0.001)
	expect_error("the global scale cannot be", 3)


func test_a_processor_with_wrong_methods_is_reported_once_and_the_character_walks_on():
	add(Level.ground())
	var kcc := walker(Vector3.ZERO, 5.0, Vector3.RIGHT)
	(
		kcc
		. processors
		. append(
			processor(
				"""func _x(): pass
func _get_priority(_k): return NAN
func _prepare_data(kcc, _d): kcc.execute_stage(&'x')
func _get_state_defaults(): return {list = []}
"""
			)
		)
	)
	for text in ["must take (kcc, data)", "must return a finite number", "declares nothing"]:
		expect_error(text)
	await seconds(1.0)
	check_near(kcc.position, Vector3.RIGHT * 5, 0.001)


func test_a_seat_must_be_another_node_in_the_tree():
	var outside := Node3D.new()
	for seat in [null, outside, self]:
		var kcc := spawn()
		kcc.attach_to(kcc if seat == self else seat)
		check_eq(kcc.get_seat(), null)
	outside.free()
	expect_error("the seat cannot be", 3)


func test_a_duplicate_has_default_processors_of_its_own():
	var kcc := spawn()
	var mud := Mud.new()
	kcc.processors.append(mud)
	var copy: KCC = add(kcc.duplicate())
	environment(copy).speed = 9.0
	check_eq([environment(kcc).speed, environment(copy).gravity], [5.0, GRAVITY])
	check_eq(copy.get_processor(Mud), mud)


func test_a_collision_shape_under_the_character_is_reported_and_is_off_in_a_seat():
	var kcc := spawn()
	kcc.collision_layer = 1
	kcc.add_child(Level.collider(Vector3.ONE))
	var witness := spawn(Vector3.RIGHT * 50)
	expect_error("ignores the 1 collision shape")
	kcc.attach_to(add(Node3D.new()))
	await ticks(2)
	check(witness.can_fit_at(Vector3.ZERO) and kcc.collision_layer == 1)


func test_with_threaded_physics_the_space_is_not_asked_between_ticks():
	# The cache reads the setting as it is made, and the engine only as it starts.
	ProjectSettings.set_setting("physics/3d/run_on_separate_thread", true)
	var kcc := spawn()
	ProjectSettings.set_setting("physics/3d/run_on_separate_thread", false)
	await frames(1)
	expect_error("works only in the physics process")
	check(not kcc.can_fit_at(Vector3.ZERO))
	await ticks(0)
	check(kcc.can_fit_at(Vector3.ZERO))

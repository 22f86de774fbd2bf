extends CharacterTest
## The tests run at 60 frames a second, so at 20 ticks there are three frames to each.


func dressed(kcc: KCC) -> KCC:
	kcc.visual = Node3D.new()
	kcc.visual.position.y = 0.9
	kcc.add_child(kcc.visual)
	return kcc


## Where the visual is drawn in each of `count` frames, less its own offset.
func film(kcc: KCC, count: int) -> Array:
	var places := []
	for frame in count:
		await frames(1)
		await late_in_the_frame()
		places.append(kcc.visual.global_position - Vector3.UP * 0.9)
	return places


func late_in_the_frame():
	await get_tree().create_timer(0.0).timeout


func test_the_visual_moves_evenly_in_both_modes_with_and_without_the_engines_interpolation():
	add(Level.ground())
	await set_tick_rate(20)
	for is_on in [false, true]:
		get_tree().physics_interpolation = is_on
		for mode in [KCC.RENDER_INTERPOLATE, KCC.RENDER_PREDICT]:
			var kcc := dressed(walker(Vector3.ZERO, 6.0, Vector3.RIGHT))
			kcc.render_mode = mode
			await ticks(3)
			var places := await film(kcc, 10)
			for at in 9:
				check_near(places[at + 1] - places[at], Vector3.RIGHT * 0.1, 0.002)
			check(not kcc.visual.is_physics_interpolated(), "the engine draws it where it is")
			var lead: float = places[9].x - kcc.position.x
			check_between(lead if mode == KCC.RENDER_PREDICT else -lead, -0.001, 0.301)
	get_tree().physics_interpolation = false


func test_a_prediction_stops_at_a_wall():
	add(Level.ground())
	add(Level.box(Vector3(1, 9, 9), Vector3(2.5, 0, 0)))
	await set_tick_rate(20)
	var kcc := dressed(walker(Vector3.ZERO, 6.0, Vector3.RIGHT))
	kcc.render_mode = KCC.RENDER_PREDICT
	var places := await film(kcc, 40)
	check_near(places.map(func(it): return it.x).max(), 2.0 - RADIUS, 0.001)


func test_the_visual_eases_over_a_step_unless_smoothing_is_off():
	add(Level.ground())
	add(Level.box(Vector3(20, 0.78, 9), Vector3(11, 0, 0)))
	var steepest := []
	for time in [0.0, 0.08]:
		var kcc := dressed(walker(Vector3.ZERO, 5.0, Vector3.RIGHT))
		kcc.smoothing_time = time
		var places := await film(kcc, 60)
		steepest.append(range(59).map(func(at): return places[at + 1].y - places[at].y).max())
		check_near(places[59].y, 0.39, 0.001)
	check(steepest[1] < steepest[0] / 2, str(steepest))


func test_a_teleport_is_not_drawn_as_a_flight():
	add(Level.ground())
	await set_tick_rate(20)
	var kcc := dressed(spawn())
	await ticks(2)
	kcc.teleport(Vector3.RIGHT * 50)
	for place in await film(kcc, 6):
		check_near(place, Vector3.RIGHT * 50, 0.001)


func test_the_look_shows_in_the_frame_in_which_it_turns():
	await set_tick_rate(20)
	var kcc := dressed(spawn())
	kcc.head = Camera3D.new()
	kcc.visual.add_child(kcc.head)
	for frame in range(1, 7):
		await frames(1)
		kcc.add_look_rotation(Vector2(0.1, 0.2))
		await late_in_the_frame()
		check_near(kcc.head.global_rotation, Vector3(0.1, 0.2, 0) * frame, 1e-4)


func test_a_script_can_still_move_the_visual_and_free_it():
	add(Level.ground())
	var kcc := dressed(spawn())
	await ticks(2)
	kcc.visual.position = Vector3(1, 0.9, 0)
	check_near((await film(kcc, 3))[2], Vector3.RIGHT, 1e-5)
	kcc.visual.free()
	await ticks(2)
	check_eq(kcc.visual, null)
	kcc.visual = add(Node3D.new())
	expect_error("must be a node under the character")
	await ticks(3)

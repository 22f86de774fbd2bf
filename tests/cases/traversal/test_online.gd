extends "rig.gd"
## Every move on a bad link, with a second client that watches.

const Moves := preload("test_moves.gd")
const ROLL := """
var roll: Animation
func _get_input_defaults(): return {roll = false}
func _prepare_data(kcc, data):
	if data.get_input(&"roll") and kcc.movement_mode == KCC.MODE_WALKING:
		kcc.follow_motion(roll)
"""


func test_a_course_with_every_move_has_no_correction():
	await run_on_each_seed(_run_the_course)
	check_always("correction", 0.0)


func test_root_motion_has_no_correction_and_ends_where_the_clip_does():
	await serve()
	everywhere("Ground", Level.ground)
	everywhere("Ledge", Level.box.bind(Vector3(6, 1.2, 6), Vector3(0, 0.6, -3.5)))
	var copies := everywhere("Player", player.bind(1))
	var points := [Vector3.ZERO, Vector3(0, 1.2, 0), Vector3(0, 1.2, -1.5), Vector3(1, 1.2, -3)]
	var trees := copies.map(animate.bind(clip(points)))
	await settle()
	var corrections := record(network(1).corrected)
	for tree in trees:
		tree.active = true
	await seconds(3.0)
	check_eq(corrections, [])
	check_near(copies[0].position, points[-1], 0.01)
	check_agreed(copies, 0.005)


func test_a_motion_that_a_processor_starts_has_no_correction():
	await serve()
	everywhere("Ground", Level.ground)
	var copies := everywhere("Player", player.bind(1))
	for kcc in copies:
		kcc.processors.append(processor(ROLL))
		kcc.processors[-1].roll = clip([Vector3.ZERO, Vector3(0, 1, -2), Vector3(0, 0, -4)])
	await settle()
	var corrections := record(network(1).corrected)
	copies[1].set_input(&"roll", true)
	await ticks(3)
	copies[1].set_input(&"roll", false)
	await seconds(2.0)
	check_eq(corrections, [])
	check_near(copies[0].position, Vector3(0, 0, -4), 0.01)


func test_a_player_whom_a_car_knocks_down_gets_up_in_one_place_for_all():
	await serve()
	everywhere("Ground", Level.ground)
	var copies := everywhere("Player", scripted_player.bind(1, Vector3(0.6, 0, -12)))
	var cars := everywhere("Car", hatchback.bind(2))
	await settle()
	var changes := copies.map(func(kcc): return record(kcc.movement_mode_changed))
	cars[0].teleport(cars[0].transform, Vector3.FORWARD * 13.0)
	await seconds(1.5)
	cars[2].handbrake = 1.0
	check(copies.all(func(kcc): return kcc.ragdoll and kcc.ragdoll.is_simulating_physics()))
	await seconds(8.0)
	for index in 3:
		check_eq(changes[index], [[KCC.MODE_KNOCKED_DOWN], [KCC.MODE_WALKING]], str(index))
	check_agreed(copies, 0.005)


## A slide, a vault, a ladder, a double jump into water, and a climb out of it.
func _run_the_course():
	await serve()
	everywhere("Start", Level.box.bind(Vector3(9, 1, 40), Vector3(0, -0.5, -10)))
	everywhere("Wall", Level.box.bind(Vector3(9, 1.2, 0.2), Vector3(0, 0.6, -16)))
	everywhere("Tower", Level.box.bind(Vector3(9, 3, 8), Vector3(0, 1.5, -26)))
	everywhere("Bank", Level.box.bind(Vector3(9, 6, 60), Vector3(0, -2.6, -70)))
	for ladder in everywhere("Ladder", Moves.LADDER.instantiate):
		ladder.position.z = -22.0
	for water in everywhere("Water", Moves.WATER.instantiate):
		water.position.z = -35.0
		water.size.y = 9.0
	var copies := everywhere("Player", scripted_player.bind(1))
	for kcc in copies:
		environment(kcc).air_jumps = 1
		environment(kcc).short_jump_height = 0.5
	await settle()
	measure_corrections(1)
	var changes := copies.map(func(kcc): return record(kcc.movement_mode_changed))
	var own: KCC = copies[1]
	own.set_input_direction(Vector3.FORWARD)
	for tick in 1100:
		var distance := -own.position.z
		own.set_input(&"sprint", distance < 4.0)
		own.set_input(&"crouch", distance > 3.0 and distance < 9.0)
		own.set_input(&"jump_held", tick % 9 > 0)
		if (
			(own.is_on_wall() and distance < 17.0)
			or (absf(distance - 30.0) < 1.0 and tick % 9 == 1)
		):
			own.jump()
		await ticks(1)
	own.set_input_direction(Vector3.ZERO)
	await settle()
	check(copies[0].position.z < -42.0, str(copies[0].position))
	check_agreed(copies, 0.005)
	for seen in changes:
		for mode in [KCC.MODE_SLIDING, KCC.MODE_MANTLING, KCC.MODE_CLIMBING, KCC.MODE_SWIMMING]:
			check([mode] in seen, "mode %d" % mode)

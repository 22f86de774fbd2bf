extends "rig.gd"
## The three examples, on the bad link.

const TARGET := "extends KCC\nvar damage := 0\nfunc take_damage(amount):\n\tdamage += amount"


func _target() -> KCC:
	var kcc := player(2, Vector3(-8, 0, -10), script_from(TARGET).new())
	kcc.collision_layer = 2
	environment(kcc).speed = 6.0
	return kcc


func _bike() -> Node3D:
	var bike := example("hover_bike")
	bike.position.y = 1.0
	NsPredicted.of(bike).controller_peer = id(1)
	return bike


func test_each_script_is_under_sixty_lines():
	for script_name in ["rifle", "thrower", "grenade", "hover_bike"]:
		var source: String = (
			load("res://addons/ns_gameplay/examples/predicted/%s.gd" % script_name).source_code
		)
		check(source.count("\n") < 60, script_name)


func test_the_rifle_hits_a_runner_where_the_shooter_sees_them():
	await serve()
	everywhere("Ground", Level.ground)
	var shooters := everywhere("Shooter", carrying.bind(1, example.bind("rifle")))
	var targets := everywhere("Target", _target)
	var rifles := items_of(shooters)
	await settle()
	var corrections := record(network(1).corrected)
	var shots := record_events(rifles)
	targets[2].set_input_direction(Vector3.RIGHT)
	await seconds(0.7)
	rifles[1].trigger = true
	for tick in 120:
		rifles[1].aim = shooters[1].position.direction_to(targets[1].position + Vector3.DOWN * 0.6)
		await ticks(1)
		if tick == 0:
			check_eq([rifles[1].ammunition, shots[1].size()], [11, 1], "it fires at once")
	# The target is more than its own width ahead of where the shooter sees it.
	check(targets[0].position.x - targets[1].position.x > 2.0 * RADIUS)
	await seconds(0.5)
	check_eq(targets[0].damage, 120)
	check_eq(shots.map(func(heard): return heard.size()), [12, 12, 12])
	for shot in 12:
		check_near(shots[1][shot][1][0], shots[0][shot][1][0], 0.05, "shot %d" % shot)
	check_eq(rifles.map(func(rifle): return rifle.ammunition), [0, 0, 12], "the count is private")
	check(shooters[0].position.z > 0.05, "the recoil has pushed the shooter")

	rifles[1].trigger = false
	rifles[1].reload = true
	await seconds(0.5)
	check_eq(rifles[0].ammunition, 12)
	check_eq(corrections, [])


func test_the_rifle_hits_a_player_who_runs_beside_the_shooter():
	await serve()
	everywhere("Ground", Level.ground)
	var start := Vector3(-9.2, 0, -10)
	var shooters := everywhere("Shooter", carrying.bind(1, example.bind("rifle"), start))
	var targets := everywhere("Target", _target)
	var rifle = items_of(shooters)[1]
	for kcc in shooters:
		kcc.collision_mask = 3
		environment(kcc).speed = 6.0
	await settle()
	targets[2].set_input_direction(Vector3.FORWARD)
	shooters[1].set_input_direction(Vector3.FORWARD)
	await seconds(1.0)
	rifle.trigger = true
	for tick in 120:
		rifle.aim = shooters[1].position.direction_to(targets[1].position + Vector3.DOWN * 0.6)
		await ticks(1)
	await seconds(0.5)
	check_eq(targets[0].damage, 120)


func test_a_grenade_leaves_the_hand_at_once_and_throws_its_thrower():
	await serve()
	everywhere("Ground", Level.ground)
	everywhere("Wall", Level.box.bind(Vector3(20, 10, 1), Vector3(0, 0, -4)))
	var players := everywhere("Player", carrying.bind(1, example.bind("thrower")))
	var thrower = items_of(players)[1]
	await settle()
	var corrections := record(network(1).corrected)
	thrower.aim = Vector3(0.1, -0.3, -0.9).normalized()
	thrower.throw = true
	await ticks(1)
	thrower.throw = false
	check_eq([spawned(0).size(), spawned(1).size()], [0, 1])
	var predicted_copy = spawned(1)[0]

	await seconds(1.0)
	var grenades := range(3).map(func(index): return spawned(index).front())
	check_eq(range(3).map(func(index): return spawned(index).size()), [1, 1, 1])
	check_eq(grenades[1], predicted_copy)
	check(grenades[2].visible and grenades[2].position.z < -0.5)
	var blasts := record_events(grenades)
	await seconds(3.0)
	check_eq(blasts.map(func(heard): return heard.size()), [1, 1, 1])
	check_eq(blasts[1], blasts[0])
	check_eq(blasts[2], blasts[0])
	check_eq(range(3).map(spawned), [[], [], []])
	check(players[0].position.length() > 0.5, "the blast has moved the thrower")
	check_agreed(players, 0.002)
	check_eq(corrections, [])


func test_the_hover_bike_rides_a_slalom_over_a_bump_and_along_a_wall():
	await serve()
	everywhere("Ground", Level.ground)
	everywhere("Bump", Level.box.bind(Vector3(60, 0.6, 2), Vector3(0, 0, -10)))
	everywhere("Wall", Level.box.bind(Vector3(200, 10, 1), Vector3(0, 0, -30)))
	var bikes := everywhere("Bike", _bike)
	await settle()
	var corrections := record(network(1).corrected)
	bikes[1].throttle = 1.0
	var farthest := 0.0
	for tick in 240:
		bikes[1].steering = cos(tick / 15.0)
		await ticks(1)
		farthest = minf(farthest, bikes[0].position.z)
	check_near(farthest, -29.0, 0.01, "the wall stops the bike's sphere")
	bikes[1].throttle = 0.0
	bikes[1].steering = 0.0
	await seconds(4.0)
	# The spring carries the weight when it is compressed by 9.8 / 40 of its length.
	check_near(bikes[0].position.y, 1.4 * (1.0 - 9.8 / 40.0), 0.01)
	check_agreed(bikes, 0.05)
	check_eq(corrections, [])


func test_the_range_plays_offline():
	var level: Node = add(
		load("res://addons/ns_gameplay/examples/predicted/range.tscn").instantiate()
	)
	var press := InputEventMouseButton.new()
	for is_pressed in [true, false]:
		for button in [MOUSE_BUTTON_LEFT, MOUSE_BUTTON_RIGHT]:
			press = press.duplicate()
			press.button_index = button
			press.pressed = is_pressed
			Input.parse_input_event(press)
		await seconds(0.3)
	check(level.get_node("Player/Rifle").ammunition < 12)
	check_eq(level.find_children("Grenade_*", "", false, false).size(), 1)
	await seconds(2.0)
	check_eq(level.find_children("Grenade_*", "", false, false), [])

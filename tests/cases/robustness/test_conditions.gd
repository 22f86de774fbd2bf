extends CharacterTest
## What a game does to the engine as a whole, with all three systems running.

const Garage := preload("../vehicle/garage.gd")
const Meter := preload("res://bench/meter.gd")
const HOLD := 2.0


## A walker at 5 m/s, a car rolling at 10 m/s, and a user who holds a lever.
func _game(parent: Node = self) -> Node3D:
	var game := Node3D.new()
	Village.put(game, "Ground", Level.ground(2000.0), Vector3.DOWN / 2.0)
	var kcc: KCC = Village.put(game, "Walker", KCC.new(), Vector3(9, 0, 0))
	environment(kcc).acceleration_time = 0.0
	kcc.set_input_direction(Vector3.FORWARD)
	Village.put(game, "Car", Garage.coasting_car(), Vector3(-9, Garage.HEIGHT, 0))
	Village.put(game, "User", Village.player(), Vector3.ZERO)
	var lever := Village.put(game, "Lever", Level.box(Vector3.ONE), Vector3(0, 1, -1.5))
	lever.add_child(NsInteractableActor.new())
	var action := NsInteractionAction.new()
	action.duration = HOLD
	lever.get_child(1).add_child(action)
	if parent:
		parent.add_child(game)
	return game


## Returns a function that tells for how many seconds each of the three has run.
func _start(game: Node3D) -> Callable:
	await ticks(5)
	var runs := record(game.get_node("User/Interaction").started)
	game.get_node("User").use()
	Garage.launch(game.get_node("Car"), 10.0)
	var places := func():
		return Vector2(game.get_node("Walker").position.z, game.get_node("Car").position.z)
	var start: Vector2 = places.call()
	return func():
		var gone: Vector2 = start - places.call()
		return Vector3(gone.x / 5.0, gone.y / 10.0, runs[0][0].progress * HOLD)


func test_a_pause_stops_all_three_and_they_go_on_after_it():
	var elapsed: Callable = await _start(_game())
	await seconds(0.5)
	get_tree().paused = true
	await ticks(2)
	var paused_at: Vector3 = elapsed.call()
	await seconds(1.0)
	check_eq(elapsed.call(), paused_at)
	get_tree().paused = false
	await seconds(0.5)
	check_near(elapsed.call(), Vector3.ONE, 0.04)


func test_all_three_follow_the_time_scale():
	for scale in [0.0, 0.25, 3.0]:
		var game := _game()
		var elapsed: Callable = await _start(game)
		await ticks(2)
		Engine.time_scale = scale
		await ticks(2)
		var before: Vector3 = elapsed.call()
		await ticks(30)
		check_near(elapsed.call() - before, Vector3.ONE * 0.5 * scale, 0.02, str(scale))
		Engine.time_scale = 1.0
		game.free()


func test_all_three_keep_their_pace_when_the_tick_rate_changes():
	var elapsed: Callable = await _start(_game())
	for rate in [30, 240, 60]:
		await set_tick_rate(rate)
		await ticks(2)
		var before: Vector3 = elapsed.call()
		await seconds(0.4)
		check_near(elapsed.call() - before, Vector3.ONE * 0.4, 0.01, str(rate))


func test_two_worlds_do_not_see_each_other():
	var other := SubViewport.new()
	other.own_world_3d = true
	var games := [_game(), _game(add(other))]
	games[1].add_child(Level.box(Vector3(4, 4, 1), Vector3(9, 2, -3)))
	var elapsed: Callable = await _start(games[0])
	await seconds(1.0)
	check_near(elapsed.call(), Vector3.ONE, 0.04)
	check_near(games[1].get_node("Walker").position.z, -2.5 + RADIUS, 0.002)


func test_a_viewport_can_be_given_another_world():
	var viewport: SubViewport = add(SubViewport.new())
	viewport.world_3d = World3D.new()
	var elapsed: Callable = await _start(_game(viewport))
	await seconds(0.5)
	viewport.world_3d = World3D.new()
	await seconds(0.5)
	var walker: KCC = viewport.get_child(0).get_node("Walker")
	check(walker.is_on_floor())
	check_near(elapsed.call().x, 1.0, 0.04)
	check_near(elapsed.call().y, 1.0, 0.04)


func test_the_scene_can_change_in_mid_use():
	var runner := get_tree().current_scene
	get_tree().current_scene = null
	for change in 3:
		var game := _game(null)
		get_tree().change_scene_to_node(game)
		await get_tree().scene_changed
		var elapsed: Callable = await _start(game)
		await seconds(0.5)
		check_near(elapsed.call(), Vector3.ONE * 0.5, 0.04)
	get_tree().unload_current_scene()
	get_tree().current_scene = runner
	await ticks(2)
	check_eq(NsCollision.get_body_count(), 0)


func test_ten_thousand_spawns_and_frees_leave_memory_flat():
	_game()
	var figures := []
	for wave in 250:
		var root: Node3D = add(Node3D.new())
		for at in 10:
			var place := Vector3(20 + at * 8, 0, wave)
			Village.put(root, "Player", Village.player(), place)
			Village.put(root, "Walker", KCC.new(), place + Vector3.BACK)
			Village.put(root, "Car", Garage.car(), place + Vector3(3, Garage.HEIGHT, 0))
			Village.put(root, "Lever", Level.box(Vector3.ONE), place + Vector3(0, 1, -1.5))
			root.get_child(-1).add_child(NsInteractableActor.new())
		await ticks(2)
		root.free()
		if wave in [49, 249]:
			await seconds(0.5)
			figures.append(
				[Performance.get_monitor(Performance.OBJECT_COUNT), Meter.resident_bytes()]
			)
	check_eq(figures[1][0], figures[0][0], "objects")
	check_between(NsCollision.get_body_count(), 1, 10)
	if not is_nan(figures[0][1]):
		check_between(figures[1][1] - figures[0][1], -INF, 8000 * 250, "under 250 bytes a spawn")

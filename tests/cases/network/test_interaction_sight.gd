extends SightTest
## On a bad link, the server agrees to what an honest player saw within reach, and to nothing else.

const MOVER := """extends AnimatableBody3D
var velocity := Vector3.ZERO
func _physics_process(delta):
	if multiplayer.is_server():
		position += velocity * delta
"""

## The client's copy of its player, and the server's.
var _pawn: NsPlayer
var _server_pawn: NsPlayer
var _endings: Array


func test_a_key_in_a_drawer_is_used_in_either_view_and_a_box_under_a_table_in_a_crouch():
	await _start_game()
	everywhere("Drawer", Level.box.bind(Vector3(0.6, 0.15, 0.02), Vector3(0, 0.875, -0.65)))
	everywhere("Table", Level.box.bind(Vector3(2, 0.04, 1.5), Vector3(0, 0.8, 1.45)))
	var key: Node3D = _items("Key", Vector3(0.08, 0.02, 0.04), Vector3(0, 0.82, -0.95))[1]
	var box: Node3D = _items("Box", Vector3.ONE * 0.1, Vector3(0, 0.05, 1.7))[1]
	for scene in PLAYERS:
		await _spawn(scene)
		await aim(_pawn, key.position)
		_press()
		_pawn.set_input(&"crouch", true)
		await _press_when_offered(box, func(): turn_towards(_pawn, box.position))
		_pawn.set_input(&"crouch", false)
		await _check_all_succeed(2)


func test_a_glance_through_a_keyhole_is_believed():
	await _start_game()
	var hole := Vector3(0.3, 1.45, -1)
	for side in [Vector3.LEFT, Vector3.RIGHT, Vector3.UP, Vector3.DOWN]:
		everywhere(
			"Door%d" % roots[0].get_child_count(),
			Level.box.bind(Vector3(4, 4, 0.005), hole + side * 2.005)
		)
	_items("Machine", Vector3(3, 2, 0.3), Vector3(0, 1, -1.6))
	await _spawn(FIRST_PERSON)
	await aim(_pawn, hole)
	_press()
	_pawn.set_look_rotation(Vector2(0, PI))
	await _check_all_succeed(1)


func test_a_sprinter_uses_each_post_in_the_last_tick_that_it_is_offered():
	loss = 0.15
	await _start_game()
	var posts := []
	for index in 12:
		posts.append(
			_items("Post%d" % index, Vector3(0.2, 2, 0.2), Vector3(8 * index + 8, 1, -2))[1]
		)
	await _spawn(FIRST_PERSON)
	_pawn.set_input(&"sprint", true)
	_pawn.set_input_direction(Vector3.RIGHT)
	for post in posts:
		# Reach ends where the post is 1.74 m behind, and a tick is 0.13 m.
		while _pawn.position.x < post.position.x + 1.55:
			turn_towards(_pawn, post.position + Vector3.UP * 0.1)
			await ticks(1)
		_press()
	await _check_all_succeed(posts.size())


func test_a_request_that_comes_after_the_player_has_run_on_is_judged_from_where_it_was_made():
	await _start_game()
	var post: Node3D = _items("Post", Vector3(0.2, 2, 0.2), Vector3(8, 1, -2))[1]
	await _spawn(FIRST_PERSON)
	_pawn.interaction.send_server_requests = false
	var requests := record(_pawn.interaction.server_request)
	_pawn.set_input(&"sprint", true)
	_pawn.set_input_direction(Vector3.RIGHT)
	while _pawn.position.x < post.position.x + 1.55:
		turn_towards(_pawn, post.position + Vector3.UP * 0.1)
		await ticks(1)
	requests.clear()
	_press()
	var held_up := requests.duplicate()
	# As if it were lost once, and sent again.
	await seconds(2.5 * delay)
	check(_server_pawn.position.x > post.position.x + 2.5, "it is out of reach by now")
	for request in held_up:
		_server_pawn.interaction.execute_on_server(request[0])
	await _check_all_succeed(1)


func test_a_crate_that_has_passed_on_the_server_is_used_where_the_client_sees_it():
	await _start_game()
	await _spawn(FIRST_PERSON)
	for has_aim_check in [false, true]:
		_server_pawn.interaction.check_aim = has_aim_check
		var crates := _movers(
			Vector3.ONE * 0.5, Vector3(-25, 1.2, -1.5), Vector3.RIGHT * 12.0, true
		)
		while crates[1].position.x < 1.0:
			turn_towards(_pawn, Vector3(1, 1.2, -1.5))
			await ticks(1)
		check(crates[0].position.x > 3.0, "it is out of reach on the server")
		_press()
		await _check_all_succeed(1)
		crates.map(func(crate): crate.free())


func test_a_predicted_crate_is_used_where_the_client_sees_it_arrive():
	await _start_game()
	await _spawn(FIRST_PERSON)
	_server_pawn.interaction.check_aim = true
	var crates := _movers(Vector3.ONE * 0.5, Vector3(-120, 1.2, -1.0), Vector3.RIGHT * 30.0, true)
	for crate in crates:
		crate.get_child(1).timing = NsNetworkBody.TIMING_PREDICT_NEARBY
	while crates[1].position.x < -0.3:
		turn_towards(_pawn, Vector3(0, 1.2, -1.0))
		await ticks(1)
	check(crates[0].position.x < -3.0, "it has not arrived on the server")
	_press()
	await _check_all_succeed(1)


func test_a_van_that_the_client_has_not_seen_arrive_hides_nothing_yet():
	await _start_game()
	_items("Lever", Vector3.ONE * 0.2, Vector3(0, 1.65, -2))
	await _spawn(FIRST_PERSON)
	var vans := _movers(Vector3(12, 3, 0.5), Vector3(-22, 1.5, -1), Vector3.RIGHT * 8.0, false)
	while vans[1].position.x < -6.6:
		await ticks(1)
	check(vans[0].position.x > -5.5, "it is in the way on the server")
	_press()
	await _check_all_succeed(1)


func test_a_hold_completes_for_a_player_who_follows_a_cart_as_the_client_shows_it():
	await _start_game()
	await _spawn(FIRST_PERSON)
	var carts := _movers(Vector3(0.5, 2, 0.5), Vector3(0, 1, -1), Vector3.FORWARD * 4.0, true)
	for cart in carts:
		var hold := NsInteractionAction.new()
		hold.name = "Hold"
		hold.trigger = NsInteractionAction.TRIGGER_HOLD
		hold.duration = 2.0
		cart.get_node("Use").add_child(hold)
	for tick in 480:
		var gap: float = _pawn.position.z - carts[1].position.z
		_pawn.set_input_direction(Vector3.FORWARD * clampf(0.8 + gap - 2.3, 0.0, 1.0))
		if tick == 300:
			check(_server_pawn.position.z - carts[0].position.z > 3.0, "too far on the server")
			_pawn.interaction.begin_interact()
		await ticks(1)
	await _check_all_succeed(1)


func test_a_client_cannot_claim_a_hidden_point_a_false_point_or_an_old_tick():
	await _start_game()
	everywhere("Wall", Level.box.bind(Vector3(0.1, 3, 3), Vector3(0.45, 1.5, -1.2)))
	var lever: Node3D = _items("Lever", Vector3.ONE * 0.3, Vector3(0.8, 1.75, -1.5))[0]
	var far: Node3D = _items("Far", Vector3.ONE * 0.3, Vector3(-4, 1, 0))[0]
	await _spawn(THIRD_PERSON)
	var crate: Node3D = _movers(Vector3.ONE * 0.5, Vector3(0, 1, 1), Vector3.LEFT * 5.0, true)[0]
	var tick_when_near := network(0).get_view_tick()
	await seconds(1.8)
	var in_the_open := _server_pawn.position + Vector3(-0.5, 1, 0)
	for host in [lever, far, crate]:
		for point in [
			Vector3.ZERO, host.to_local(in_the_open), Vector3(NAN, 0, 0), Vector3.ONE * 1e30
		]:
			for tick in [tick_when_near, -1e300, 1e300, NAN]:
				var claim := {kind = "aim", actor = host, point = point, view_tick = tick}
				_server_pawn.interaction.execute_on_server(claim)
				var run := _server_pawn.interaction.execute_on_server({actor = host})
				check(not run.succeeded, str(claim))


func test_where_a_player_stood_a_second_ago_counts_for_nothing():
	await _start_game()
	var lever: Node3D = _items("Lever", Vector3.ONE * 0.3, Vector3(0, 1.5, -1.5))[0]
	await _spawn(FIRST_PERSON)
	_server_pawn.teleport(Vector3(0, 0, 9))
	await seconds(1.0)
	var claim := {kind = "aim", actor = lever, point = Vector3.ZERO, view_tick = 0.0}
	_server_pawn.interaction.execute_on_server(claim)
	var run := _server_pawn.interaction.execute_on_server({actor = lever})
	check_eq(run.reason, NsInteractionRun.REASON_OUT_OF_RANGE)


func _start_game():
	await serve(1)
	everywhere("Ground", Level.ground.bind(400.0))


func _spawn(scene: PackedScene):
	if _pawn:
		_pawn.free()
		_server_pawn.free()
		await ticks(2)
	var copies := everywhere(str(id(1)), puppet.bind(scene))
	_server_pawn = copies[0]
	_pawn = copies[1]
	_endings = record(_pawn.interaction.finished)
	await settle()


func _items(title: String, size: Vector3, position: Vector3) -> Array:
	return everywhere(title, func(): return usable(Level.box(size, position)))


## A box that the server moves, and that the client shows in the past.
func _movers(size: Vector3, position: Vector3, velocity: Vector3, is_usable: bool) -> Array:
	var build := func():
		var body: AnimatableBody3D = script_from(MOVER).new()
		body.sync_to_physics = false
		body.position = position
		body.velocity = velocity
		body.add_child(Level.collider(size))
		body.add_child(NsNetworkBody.new(), true)
		body.get_child(1).timing = NsNetworkBody.TIMING_INTERPOLATE
		return usable(body) if is_usable else body
	return everywhere("Mover", build)


func _press():
	check(_pawn.interaction.get_focus(), "the client offers something")
	_pawn.interaction.begin_interact()
	_pawn.interaction.end_interact()


func _press_when_offered(host: Node3D, each_tick: Callable):
	for tick in 60:
		if _pawn.interaction.get_focus() == host.get_node("Use"):
			break
		each_tick.call()
		await ticks(1)
	_press()


func _check_all_succeed(count: int):
	await seconds(1.5)
	var messages := _endings.map(func(ending): return ending[0].message)
	check_eq(_endings.size(), count)
	check(_endings.all(func(ending): return ending[0].succeeded), str(messages))
	_endings.clear()

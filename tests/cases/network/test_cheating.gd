extends NetworkTest
## A client that sends what an honest one would not. Client 1 cheats, and client 2 plays on.

var _cheat: Array
var _honest: Array


func _set_up():
	await serve()
	everywhere("Ground", Level.ground.bind(2000.0))
	_cheat = everywhere("Cheat", player.bind(1))
	_honest = everywhere("Honest", player.bind(2, Vector3.BACK))
	await settle()
	_honest[2].set_input_direction(Vector3.BACK)


func _send(method: StringName, packet):
	roots[1].get_node("NsNetwork").rpc_id(1, method, packet)


func _check_the_other_plays_on():
	check_near(_honest[0].velocity, Vector3(0, 0, 5), 0.01)
	check_eq(_honest[0].position.x, 0.0)
	check(network(2).get_correction_count() <= 1)


## Sends `count` forged inputs a tick for two seconds, for both characters.
func _forge(count: int, words: Array):
	var tick := Engine.get_physics_frames() + 10_000
	for frame in 120:
		for repeat in count:
			tick += 1
			_send(&"_stream", InputForger.new().input(tick, [1, 2], words))
		await ticks(1)


func test_ten_times_the_tick_rate_gains_nothing():
	await _set_up()
	var complaints := record(network(0).packet_refused)
	await _forge(10, [0, 0, 511, 0, 0, 0, 0, 0, 0, 0])
	check_between(_cheat[0].position.x, 1.0, 10.0)
	check(network(0).get_refusal_count() > 100)
	check_between(complaints.size(), 1, 2, "one complaint a second")
	check_eq(complaints[0], [id(1), "it sends too fast"])
	_check_the_other_plays_on()


func test_nan_never_leaves_the_client():
	await _set_up()
	expect_error("the input direction cannot be")
	expect_error("yaw cannot be")
	_cheat[1].set_input_direction(Vector3(NAN, 0, 0))
	_cheat[1].set_look_rotation(Vector2(0, NAN))
	await seconds(1.0)
	check_near(_cheat[0].position, Vector3.ZERO, 0.005)


func test_random_and_cut_off_bytes_harm_nobody():
	await _set_up()
	var random := RandomNumberGenerator.new()
	random.seed = 1
	for tick in 300:
		var noise := PackedByteArray()
		for at in random.randi_range(0, 60):
			noise.append(random.randi() % (8 if tick % 2 else 256))
		var cut := InputForger.new().input(tick, [1, 2], [0, 0, 511, 0]).slice(0, tick % 40)
		for method in [&"_stream", &"_large_stream", &"_messages"]:
			_send(method, [noise, cut, "text", null][random.randi() % 4])
		# One client can address another through the server.
		roots[1].get_node("NsNetwork").rpc_id(id(2), &"_messages", PackedByteArray([6, 1]))
		roots[1].get_node("NsNetwork").rpc_id(id(2), &"_stream", noise)
		await ticks(1)
	var huge := PackedByteArray()
	huge.resize(1_000_000)
	_send(&"_messages", huge)
	await seconds(1.0)
	check(network(0).get_refusal_count() > 100)
	check(_cheat[0].position.length() < 30.0)
	_check_the_other_plays_on()


func test_a_client_that_drops_its_character_sees_no_farther():
	await _set_up()
	network(0).relevance_distance = 20.0
	_honest[0].teleport(Vector3(0, 0, 50))
	_cheat[1].free()
	await settle()
	check(not _honest[1].visible)


func test_shots_of_nan_are_reported_once():
	await _set_up()
	expect_error("needs a finite tick")
	for shot in 3:
		check_eq(network(0).intersect_ray_at(NAN, PhysicsRayQueryParameters3D.new()), {})

extends NsTest

signal pinged(first, second)


class Clock:
	extends Node

	signal ticked

	var count := 0
	var time := 0.0
	var events := 0

	func _physics_process(delta):
		count += 1
		time += delta
		ticked.emit()

	func _unhandled_input(_event):
		events += 1


class Mailbox:
	extends Node

	signal received(sender, text)

	@rpc("any_peer", "reliable")
	func post(text):
		received.emit(multiplayer.get_remote_sender_id(), text)


func test_ticks_counts_whole_ticks_from_anywhere():
	var clock := add(Clock.new())
	await ticks(3)
	check_eq(clock.count, 3)
	await frames(1)
	clock.count = 0
	await ticks(2)
	check_eq(clock.count, 2, "from idle time")
	await clock.ticked
	clock.count = 0
	await ticks(2)
	check_eq(clock.count, 2, "from the middle of a tick")


func test_seconds_are_simulated_at_any_tick_rate():
	var clock := add(Clock.new())
	for rate in [30, 144, 240]:
		await set_tick_rate(rate)
		clock.count = 0
		clock.time = 0.0
		await seconds(0.5)
		check_eq(clock.count, rate / 2)
		check_near(clock.time, 0.5, 1e-6)


func test_pause_stops_the_world_but_not_the_test():
	var clock := add(Clock.new())
	get_tree().paused = true
	Engine.time_scale = 2.0
	set_tick_rate(20)
	Input.action_press("ui_accept")
	await ticks(3)
	check_eq(clock.count, 0)


func test_nothing_is_left_of_the_test_before():
	check(not get_tree().paused)
	check(not Input.is_action_pressed("ui_accept"))
	check_near(get_physics_process_delta_time(), 1.0 / 60.0, 1e-9)
	check(get_viewport().find_world_3d() != get_tree().root.world_3d)


func test_input_events_reach_the_world():
	var clock := add(Clock.new())
	var event := InputEventAction.new()
	event.action = "ui_accept"
	event.pressed = true
	Input.parse_input_event(event)
	await ticks(2)
	check_eq(clock.events, 1)


func test_record_lists_each_emission():
	var emissions := record(pinged)
	pinged.emit(1, "a")
	pinged.emit(2, null)
	check_eq(emissions, [[1, "a"], [2, null]])


func test_expected_errors_pass():
	expect_error("twice", 2)
	expect_error("Nonexistent function")
	push_error("said twice")
	push_warning("said twice")
	script_from("func run(target):\n\ttarget.missing()").new().run(null)


func test_peers_have_their_own_worlds_and_exchange_calls():
	var roots := await peers(2)
	var boxes := []
	for root in roots:
		var box := Mailbox.new()
		box.name = "Mailbox"
		root.add_child(box)
		boxes.append(box)
	check_eq(roots.map(func(root): return root.multiplayer.is_server()), [true, false, false])
	check(roots[0].find_world_3d() != roots[1].find_world_3d())
	var bystander := record(boxes[2].received)
	boxes[1].post.rpc_id(1, "up")
	check_eq(await boxes[0].received, [roots[1].multiplayer.get_unique_id(), "up"])
	boxes[0].post.rpc("down")
	await boxes[2].received
	check_eq(bystander, [[1, "down"]])

extends "interaction_rig.gd"
## Calls that only the server may make, and the limits on requests that a game carries itself.

const Garage := preload("../vehicle/garage.gd")
## Two requests a tick, for five seconds.
const BURST := 600


## Makes each call twice, and expects one warning that begins with its key.
func _check_each_warns_once(calls: Dictionary):
	for title in calls:
		expect_error(": %s has no effect on a client: " % title)
		for attempt in 2:
			calls[title].call()
			await ticks(1)


func test_each_call_on_a_clients_character_warns_once():
	await serve(1)
	var ground: Node = everywhere("Ground", Level.ground)[1]
	var kcc: KCC = everywhere("Player", player.bind(1))[1]
	await settle()
	var calls := {
		"teleport()": kcc.teleport.bind(Vector3.ONE),
		"try_set_height()": kcc.try_set_height.bind(1.0),
		"attach_to()": kcc.attach_to.bind(ground),
		"detach()": kcc.detach.bind(Vector3.ONE),
		"try_detach()": kcc.try_detach.bind([]),
		"add_modifier()": kcc.add_modifier.bind(KCCSpeedProcessor.new()),
		"remove_modifier()": kcc.remove_modifier.bind(KCCSpeedProcessor.new()),
		"step()": kcc.step.bind(0.1),
		"load_state()": kcc.load_state.bind(kcc.save_state()),
	}
	for push in ["velocity", "impulse", "force", "acceleration", "delta"]:
		calls["add_external_%s()" % push] = Callable(kcc, "add_external_" + push).bind(Vector3.UP)
	var changes := {
		active = false,
		input_enabled = false,
		up_direction = Vector3.LEFT,
		velocity = Vector3.UP,
		controller_peer = 1,
		position = Vector3.ONE,
	}
	for property in changes:
		calls["setting " + property] = kcc.set.bind(property, changes[property])
	await _check_each_warns_once(calls)
	check_near(kcc.position, Vector3.ZERO, 0.01)


func test_each_call_on_a_clients_vehicle_warns_once():
	await serve(1)
	everywhere("Ground", Level.ground)
	var car: NsVehicle = everywhere("Car", Garage.car)[1]
	await settle()
	var wheel: Node = car.find_children("*", "NsVehicleSuspension", true, false)[0]
	await _check_each_warns_once(
		{
			"teleport()": car.teleport.bind(Transform3D()),
			"load_state()": car.load_state.bind(car.save_state()),
			"try_recover()": car.try_recover,
			"add_force()": car.add_force.bind(Vector3.UP),
			"add_torque()": car.add_torque.bind(Vector3.UP),
			"add_impulse()": car.add_impulse.bind(Vector3.UP),
			"detach_wheel()": wheel.detach_wheel,
			"setting controller_peer": car.set.bind("controller_peer", 2),
			"setting animation_mode": car.set.bind("animation_mode", true),
			"setting engine_running": car.set.bind("engine_running", false),
		}
	)


func test_each_call_on_a_clients_component_warns_once():
	await serve(1)
	var own := hands_of(1)
	var other: NsInteractionComponent = hands_of(0)[1]
	var seat: NsInteractionAction = actions(things(), "Sit", {keep_slot = true})[1]
	await settle()
	await _check_each_warns_once(
		{
			"interact()": own[1].interact.bind(seat.get_parent()),
			"try_start()": own[1].try_start.bind(&"eat", null, 1.0),
			"release()": seat.release.bind(other),
		}
	)
	own[0].try_start(&"eat", null, 5.0)
	await exchange()
	await _check_each_warns_once({"cancel()": own[1].cancel})


func test_handlers_that_run_on_every_peer_are_not_warned():
	await serve()
	everywhere("Ground", Level.ground)
	var copies := everywhere("Player", player.bind(1, Vector3(5, 0, 0)))
	var user: NsInteractionComponent = hands_of(0)[0]
	var seats := actions(things(), "Sit", {keep_slot = true})
	for index in 3:
		var kcc: KCC = copies[index]
		kcc.jumped.connect(kcc.add_external_velocity.bind(Vector3.UP))
		seats[index].occupied.connect(func(_user): kcc.input_enabled = false)
	await settle()
	copies[1].jump()
	await exchange()
	user.interact(seats[0].get_parent())
	await settle()
	for kcc in copies:
		kcc.controller_peer = id(1)
		kcc.active = true
		kcc.set_input_direction(Vector3.LEFT)
	check_eq(values(copies, &"input_enabled"), [false, false, false])


func test_a_handler_of_vacated_is_not_warned_when_a_client_frees_the_seat():
	await serve(1)
	everywhere("Ground", Level.ground)
	var kcc: KCC = everywhere("Player", player.bind(1, Vector3(5, 0, 0)))[1]
	var user: NsInteractionComponent = hands_of(0)[0]
	var seats := actions(things(), "Sit", {keep_slot = true})
	var leavings := record(seats[1].vacated)
	seats[1].vacated.connect(func(_user): kcc.input_enabled = false)
	await settle()
	user.interact(seats[0].get_parent())
	await settle()
	seats[1].get_parent().get_host().free()
	check_eq(leavings.size(), 1)


func test_execute_on_server_allows_a_burst_and_then_two_requests_a_tick():
	await serve(1)
	var user := hands_in(roots[0], 1)
	var actor := thing_in(roots[0])
	await settle()
	var complaints := record(network(0).packet_refused)
	for tick in 3:
		for request in 1000:
			user.execute_on_server({actor = actor})
		check_eq(actor.get_host().count, BURST + 2 * tick)
		await ticks(1)
	check_eq(complaints, [[id(1), "it sends requests too fast"]])


func test_execute_on_server_counts_twenty_presses_of_a_mash_a_second():
	await serve(0)
	var user := hands_in(roots[0], 1)
	var actor := thing_in(roots[0])
	rig.action(actor, "Pry", {trigger = NsInteractionAction.TRIGGER_MASH, mash_count = 21})
	await ticks(3)
	var run := user.execute_on_server({actor = actor})
	for press in 40:
		user.execute_on_server({kind = "mash"})
	await seconds(0.9)
	check(not run.succeeded)
	await seconds(1.2)
	check(run.succeeded)


func test_execute_on_server_drops_a_text_that_is_too_long():
	await serve(0)
	var user := hands_in(roots[0], 1)
	await ticks(3)
	check(not user.execute_on_server({actor = thing_in(roots[0]), action_id = "x".repeat(257)}))
	check_eq(network(0).get_refusal_count(), 1)

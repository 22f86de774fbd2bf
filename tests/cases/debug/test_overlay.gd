extends NetworkTest

const OVERLAY := preload("res://addons/ns_gameplay/debug/overlay.tscn")
const Garage := preload("../vehicle/garage.gd")
const Prediction := preload("res://addons/ns_gameplay/debug/prediction_report.gd")
const Markup := preload("res://addons/ns_gameplay/debug/markup.gd")


func test_it_names_the_ground_and_the_contacts():
	add(Level.ground()).name = "Lawn"
	add(Level.box(Vector3(4, 4, 1), Vector3.FORWARD * 1.5)).name = "Shed [b]"
	add(KCC.new()).set_input_direction(Vector3.FORWARD)
	var overlay := add(OVERLAY.instantiate())
	await seconds(1.0)
	check_shows(overlay, "Character", ["Lawn, 0°", "Shed [b] (wall)", "0.00 m/s"])
	var arrow: PackedVector3Array = overlay.get_node("%Marks").pen(Markup.BAD).points
	check_near(arrow[0].z, -1.0, 0.01, "on the wall's face")
	check_near((arrow[1] - arrow[0]).normalized(), Vector3.BACK, 0.001)
	for panel in ["%Vehicle", "%Interaction", "%Network"]:
		check(not overlay.get_node(panel).visible, panel)


func test_it_strikes_out_a_suppressed_processor():
	add(Level.ground())
	var kcc: KCC = add(KCC.new())
	var mud := KCCSpeedProcessor.new()
	mud.resource_name = "Mud"
	mud.suppress_others = true
	kcc.add_modifier(mud)
	var overlay := add(OVERLAY.instantiate())
	await seconds(0.5)
	check_shows(overlay, "Stages", ["set_kinematic_speed", "Mud, Sprint"])
	check("[s]Sprint[/s]" in overlay.get_node("%Stages").text)


func test_it_shows_each_wheels_load_and_slip():
	add(Level.ground())
	var car: NsVehicle = add(Garage.test_car())
	var overlay := add(OVERLAY.instantiate())
	await seconds(2.0)
	var loads := RegEx.create_from_string(r"(\d+) N").search_all(text_of(overlay, "Vehicle"))
	check_eq(loads.size(), 4)
	for found in loads:
		check_near(float(found.strings[1]), car.mass * Garage.GRAVITY / 4.0, 5.0)
	car.teleport(car.global_transform, Vector3.FORWARD * 20.0)
	car.handbrake = 1.0
	car.get_wheels()[0].detach_wheel()
	await seconds(0.5)
	check_shows(overlay, "Vehicle", ["-100%", "detached"])


func test_it_says_why_each_actor_near_by_is_refused():
	var component := NsInteractionComponent.new()
	add(Node3D.new()).add_child(component)
	component.add_child(NsInteractionViewSensor.new())
	var places := {Ahead = Vector3(0, 0, -2), Behind = Vector3(0, 0, 2), Far = Vector3(4, 0, 0)}
	for title in places:
		var body := add(Level.box(Vector3.ONE, places[title]))
		body.name = title
		body.add_child(NsInteractableActor.new())
	var overlay := add(OVERLAY.instantiate())
	await seconds(0.5)
	var verdicts := ["Ahead in focus", "Behind usable, but no sensor has it", "Far 3.5 m away"]
	check_shows(overlay, "Interaction", verdicts)


func test_it_plots_a_bad_link():
	await serve(1)
	everywhere("Ground", Level.ground)
	everywhere("Player", KCC.new)[0].controller_peer = id(1)
	var overlays := everywhere("Overlay", OVERLAY.instantiate)
	await seconds(4.0)
	for overlay in overlays:
		check(overlay.get_node("%Network").visible)
		check_near(overlay.get_node("%RoundTrip").samples[-1], delay * 1000.0, 70.0)
		check(overlay.get_node("%Sent").samples[-1] > 0.0)
		check(overlay.get_node("%Received").samples[-1] > 0.0)
	var before: int = network(1).get_correction_count()
	roots[0].get_node("Player").add_external_velocity(Vector3.UP * 5.0)
	await seconds(1.0)
	var plotted := Array(overlays[1].get_node("%Corrections").samples).slice(-10)
	check(network(1).get_correction_count() > before and plotted.max() > 0.0)


func test_it_outlines_the_predicted_group_here_and_on_the_server():
	await serve(1)
	everywhere("Ground", Level.ground)
	var players := everywhere("Player", player.bind(1))
	var crates := everywhere("Crate", _crate.bind(Vector3(1.2, 0.5, 0)))
	everywhere("Distant", _crate.bind(Vector3(60, 0.5, 0)))
	var overlays := everywhere("Overlay", OVERLAY.instantiate)
	await settle()
	check(not overlays[0].get_node("%Prediction").visible, "the server predicts nothing")
	check_shows(overlays[1], "Prediction", ["group  2", "Player 0.00 m", "Crate 0.00 m"])
	var marks = overlays[1].get_node("%Marks")
	var corner: Vector3 = crates[0].global_transform * (Vector3.ONE / 2.0)
	for color in [Color.WHITE, Prediction.SERVER_COLOR]:
		var points := Array(marks.pen(color).points)
		check_eq(points.filter(func(point): return point.distance_to(corner) < 0.02).size(), 3)

	players[1].set_input_direction(Vector3.FORWARD)
	await seconds(1.0)
	var found := RegEx.create_from_string(r"Player (\S+) m").search(
		text_of(overlays[1], "Prediction")
	)
	var seconds_behind: float = float(found.strings[1]) / players[1].velocity.length()
	check_between(seconds_behind, delay, delay + 0.2, "a round trip, and the buffers at both ends")


func test_the_servers_transform_is_the_newest_that_a_client_has():
	await serve(2)
	everywhere("Ground", Level.ground)
	var build_car := func():
		var car := Garage.test_car()
		car.controller_peer = id(1)
		car.position.x = 9.0
		return car
	var players := everywhere("Player", player.bind(1))
	var cars := everywhere("Car", build_car)
	var crates := everywhere("Crate", _crate.bind(Vector3(-9, 0.5, 0)))
	await settle()
	players[1].set_input_direction(Vector3(1, 0, 1).normalized())
	cars[1].throttle = 1.0
	cars[1].steer = 0.3
	crates[0].linear_velocity = Vector3.FORWARD * 10.0
	await seconds(1.0)
	var paths := [[], [], []]
	for tick in 20:
		await ticks(1)
		for index in 3:
			paths[index].append([players, cars, crates][index][0].global_transform)
	for index in 3:
		for peer in 3:
			var copy: Node3D = [players, cars, crates][index][peer]
			var pose := network(peer).get_server_transform(copy)
			var is_there := func(past: Transform3D):
				return (past * Vector3.ONE).distance_to(pose * Vector3.ONE) < 0.01
			# It is no older than half the round trip, a snapshot's period and a lost snapshot.
			check(paths[index].slice(-15).any(is_there), "%s on peer %d" % [copy.name, peer])
			check(not is_there.call(paths[index][0]), "%s moves" % copy.name)

	expect_error("needs a Node3D")
	check_eq(network(1).get_server_transform(null), Transform3D.IDENTITY)


func test_it_watches_the_cameras_character_and_outlives_it():
	add(KCC.new()).name = "Other"
	var own: KCC = add(KCC.new())
	own.name = "Own"
	own.position.x = 5.0
	own.add_child(Camera3D.new())
	var overlay := add(OVERLAY.instantiate())
	await seconds(0.2)
	check_shows(overlay, "Character", ["Own"])
	overlay.character = own
	own.free()
	await seconds(0.2)
	check_shows(overlay, "Character", ["Other"])


func test_its_key_hides_it_and_hidden_it_asks_nothing():
	add(Node3D.new()).add_child(NsInteractionComponent.new())
	add(Level.box(Vector3.ONE, Vector3.FORWARD * 2.0)).add_child(NsInteractableActor.new())
	var overlay := add(OVERLAY.instantiate())
	var key := InputEventKey.new()
	key.keycode = KEY_F3
	key.pressed = true
	for is_shown in [false, true]:
		get_viewport().push_input(key)
		check_eq(overlay.visible, is_shown)
		await ticks(2)
		var before := NsInteractionComponent.get_statistics()
		await seconds(0.5)
		check_eq(NsInteractionComponent.get_statistics() != before, is_shown)


func test_the_script_alone_says_what_to_use():
	expect_error("instantiate addons/ns_gameplay/debug/overlay.tscn")
	add(NsDebugOverlay.new())
	await ticks(2)


func _crate(position: Vector3) -> RigidBody3D:
	var crate := Level.crate(20.0, position)
	crate.add_child(NsNetworkBody.new(), true)
	return crate


func text_of(overlay: Node, panel: String) -> String:
	var text: String = overlay.get_node("%" + panel).text.replace("[/cell]", " ")
	return RegEx.create_from_string(r"\[(?!lb\]).*?\]").sub(text, "", true).replace("[lb]", "[")


func check_shows(overlay: Node, panel: String, parts: Array):
	for part in parts:
		check(part in text_of(overlay, panel), '"%s" in "%s"' % [part, text_of(overlay, panel)])

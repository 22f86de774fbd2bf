extends NsTest
## The script templates, in a running game.

const FOLDER := "res://addons/ns_gameplay/editor/templates/"
const Garage := preload("../vehicle/garage.gd")


func test_the_player_walks_and_jumps():
	add(Level.ground())
	var player: KCC = add(load(FOLDER + "player.gd").new())
	var jumps := record(player.jumped)
	Input.action_press("ui_up")
	await seconds(1.0)
	check_near(player.velocity, Vector3.FORWARD * 5.0, 0.01)
	await frames(1)
	Input.action_press("ui_accept")
	await ticks(3)
	check_eq(jumps.size(), 1)


func test_the_processor_boosts_until_its_time_is_spent():
	add(Level.ground())
	var kcc: KCC = add(KCC.new())
	kcc.processors.append(load(FOLDER + "processor.gd").new())
	await ticks(1)
	kcc.set_input_direction(Vector3.FORWARD)
	kcc.set_input(&"boost", true)
	await seconds(1.0)
	check_near(kcc.velocity.length(), 10.0, 0.01)
	await seconds(2.0)
	check_near(kcc.velocity.length(), 5.0, 0.01)


func test_the_interactable_toggles_its_prompt():
	var actor = load(FOLDER + "interactable.gd").new()
	add(Level.box(Vector3.ONE, Vector3.FORWARD * 2.0)).add_child(actor)
	var component := NsInteractionComponent.new()
	add(Node3D.new()).add_child(component)
	await ticks(2)
	check_eq(component.query_option(actor).prompt_text, "Turn on")
	component.interact(actor)
	check_eq(component.query_option(actor).prompt_text, "Turn off")


func test_the_driver_drives_and_steers():
	add(Level.ground())
	var car: NsVehicle = add(Garage.on_wheels(load(FOLDER + "driver.gd").new()))
	Input.action_press("ui_up")
	Input.action_press("ui_left")
	await seconds(2.0)
	check(car.speed > 2.0 and car.yaw_rate > 0.2)

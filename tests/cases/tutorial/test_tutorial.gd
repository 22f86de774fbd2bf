extends "../prefabs/rig.gd"

const Page := preload("page.gd")

var page := Page.new()
var level: Node3D
var pawn: NsPlayer


func _follow(table_count: int):
	level = add(page.build(table_count))
	pawn = level.get_node("Player")
	await seconds(0.3)


## A window of its own, with the last step's scene in it.
func _run_instance(port: int) -> Node3D:
	var window := SubViewport.new()
	window.own_world_3d = true
	add(window)
	get_tree().set_multiplayer(SceneMultiplayer.new(), window.get_path())
	test_runner.clean_ups.append(get_tree().set_multiplayer.bind(null, window.get_path()))
	var scene := page.build(page.tables().size())
	scene.name = "Level"
	scene.get_node("Player").free()
	scene.port = port
	window.add_child(scene)
	return scene


## Gives the window of `scene` the keyboard.
func _focus(scene: Node):
	roots = [scene.get_parent()]


# ENet keeps real time, which simulated time would outrun.
func _process(_delta):
	if roots:
		OS.delay_msec(1)


func test_the_player_takes_the_step():
	await _follow(1)
	await hold(key, KEY_W, 1.0)
	check_near(pawn.position, Vector3(0, 0.3, -WALKING_SPEED), 0.4)
	check_near(pawn.position.y, 0.3, 0.001)


func test_the_door_stops_the_player_until_it_is_opened():
	await _follow(2)
	await hold(key, KEY_W, 2.0)
	check(pawn.position.z > -6.0)
	await hold(key, KEY_E)
	await hold(key, KEY_W, 1.0)
	check(pawn.position.z < -8.0)


func test_the_door_can_take_a_hold():
	await _follow(3)
	await hold(key, KEY_W, 2.0)
	await hold(key, KEY_E, 0.5)
	check(not level.get_node("Door").open)
	await hold(key, KEY_E, 1.1)
	check(level.get_node("Door").open)


func test_the_lane_doubles_the_speed():
	await _follow(4)
	level.get_node("Door").open = true
	key(KEY_W)
	await seconds(3.0)
	check_near(pawn.velocity.length(), 2.0 * WALKING_SPEED, 0.01)
	key(KEY_W, false)


func test_the_car_drives():
	await _follow(5)
	drag_mouse(Vector2(PI / 2, 0.2) / pawn.mouse_sensitivity)
	await hold(key, KEY_W, 1.0)
	await hold(key, KEY_E)
	await hold(key, KEY_W, 3.0)
	check(level.get_node("Car").speed > 7.0)
	check(pawn.position.z < -10.0)


func test_two_instances_play_together():
	var port: int = preload("res://runner/peers.gd").free_port()
	var scenes := [_run_instance(port), _run_instance(port)]
	await seconds(0.2)
	_focus(scenes[0])
	await hold(key, KEY_H)
	var host: NsPlayer = scenes[0].get_node("1")
	host.reads_input = false
	host.teleport(Vector3(-5, 0, 0))
	_focus(scenes[1])
	await hold(key, KEY_J, 2.0)
	var guests := scenes.map(
		func(it): return it.get_node(str(scenes[1].multiplayer.get_unique_id()))
	)
	check_eq(camera_of(guests[1]), guests[1].camera)
	await hold(key, KEY_W, 2.0)
	await seconds(0.5)
	check_near(guests[0].position, Vector3(0, 0.3, -5.9 + guests[0].radius), 0.01, "at the door")
	check_agreed(guests, 0.01)
	check_agreed([host, scenes[1].get_node("1")], 0.01)
	await hold(key, KEY_E, 1.5)
	check(scenes.all(func(it): return it.get_node("Door").open))

extends "../prefabs/rig.gd"

const REPLAYS := preload("res://addons/ns_gameplay/examples/saving/replays.tscn")


func test_the_quick_save_puts_the_player_back():
	var player: KCC = add(REPLAYS.instantiate()).get_node("Airfield/Player")
	await ticks(10)
	var place := player.position
	await hold(key, KEY_F5)
	await hold(key, KEY_S, 1.0)
	check(player.position.distance_to(place) > 3.0)
	await hold(key, KEY_F9)
	check_near(player.position, place, 0.001)


func test_the_ghost_repeats_the_best_lap():
	var game := add(REPLAYS.instantiate())
	var car: NsVehicle = game.get_node("Airfield/Car")
	var line := game.get_node("FinishLine")
	car.controller_peer = NsVehicle.CONTROLLER_AI
	var places := []
	for lap in [[6.0, 0.5], [8.0, 0.2], [6.0, 0.0]]:
		car.teleport(Transform3D(Basis.IDENTITY, Vector3(-3, 0, -4)), Vector3.FORWARD * 10.0)
		car.throttle = lap[1]
		await line.body_entered
		await seconds(3.0)
		places.append(car.global_position)
		if places.size() == 3:
			check_near(line.get_node("NsPlayback").only.global_position, places[0], 0.6)
		await seconds(lap[0] - 3.0)
	check(places[0].distance_to(places[1]) > 2.0)
	check_near(line.best_time, 6.4, 0.2)


func test_the_kill_cam_shows_the_hit_and_then_goes():
	var game := add(REPLAYS.instantiate())
	var kill_cam := game.get_node("KillCam")
	await seconds(4.0)
	var run_up := Transform3D(Basis.IDENTITY, Vector3(3, 0, -15))
	game.get_node("Airfield/Car").teleport(run_up, Vector3.FORWARD * 18.0)
	await kill_cam.visibility_changed
	var hits := record(kill_cam.get_node("View/Airfield/Marshal").hit_by)
	await seconds(4.5)
	check_eq(hits.size(), 1)
	check(not kill_cam.visible and not kill_cam.has_node("View/Airfield"))
	check_eq(camera_of(game), game.get_node("Airfield/Player").camera)

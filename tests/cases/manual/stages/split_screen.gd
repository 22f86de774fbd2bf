extends "../stage.gd"
## Each player has its own device, and its camera in its own pane.


func check_result(subject: Object):
	var players: Array = subject.screen.find_children("*", "KCC", true, false)
	test.check_eq([players[0].device, players[-1].device], [NsPlayer.DEVICE_KEYBOARD, 1])
	for player in players:
		test.check_eq(player.get_viewport().get_camera_3d(), player.camera)

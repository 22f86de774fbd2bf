extends "../stage.gd"
## Waits until the cutscene is over.


func check_result(_subject: Object):
	var player: NsPlayer = get_node("ThirdPersonPlayer")
	await test.seconds(1.0)
	test.check(player.position.z < -3.0, "the player has walked")
	test.check(player.reads_input, "the player has control again")

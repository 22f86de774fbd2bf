extends "../online_stage.gd"


func check_online(jetpack: Object):
	var copies := add_characters("Player", Vector3.ZERO, CLIENT_ID)
	for copy in copies:
		copy.processors.append(jetpack)
	await test.seconds(1.0)
	var corrections := test.record(NsNetwork.of(client).corrected)
	copies[1].set_input(&"thrust", 1.0)
	await test.seconds(1.5)
	test.check(copies[0].position.y > 2.0, "the character flies on the server")
	test.check_eq(corrections, [])

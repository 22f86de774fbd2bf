extends "../online_stage.gd"


func check_online(_subject: Object):
	var copies := add_characters("Player", Vector3.ZERO, CLIENT_ID)
	await test.seconds(1.0)
	var corrections := test.record(NsNetwork.of(client).corrected)
	copies[0].add_external_velocity(Vector3.UP * 5.0)
	await test.seconds(1.0)
	test.check_eq(corrections.size(), 1, "the server's push costs one correction")

extends "../online_stage.gd"


func check_online(subject: Object):
	add_characters("Player", Vector3.ZERO, CLIENT_ID)
	var near := add_characters("Near", Vector3.RIGHT * 10.0, KCC.CONTROLLER_AI)
	var far := add_characters("Far", Vector3.RIGHT * 200.0, KCC.CONTROLLER_AI)
	var spy := add_characters("Spy", Vector3.LEFT * 10.0, KCC.CONTROLLER_AI)
	spy[0].add_to_group(&"red_team_only")
	await test.seconds(2.0)
	test.check_eq([near[1].visible, far[1].visible, spy[1].visible], [true, false, false])
	subject.red_team.append(CLIENT_ID)
	await test.seconds(2.0)
	test.check(spy[1].visible)

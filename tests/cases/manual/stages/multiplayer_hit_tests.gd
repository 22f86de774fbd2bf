extends "../online_stage.gd"


func make_base(kind: String) -> Node:
	var shooter := super(kind)
	shooter.controller_peer = CLIENT_ID
	return shooter


func check_online(shooter: Object):
	var targets := add_characters("Target", Vector3.FORWARD * 10.0, KCC.CONTROLLER_AI)
	var hits := test.record(shooter.shot_hit)
	await test.seconds(1.0)
	client_copy.fire()
	await test.seconds(0.5)
	test.check_eq(hits, [[targets[0]]])

extends "../online_stage.gd"


func check_online(_subject: Object):
	test.check_eq(NsNetwork.of(server).snapshot_budget, 32.0)

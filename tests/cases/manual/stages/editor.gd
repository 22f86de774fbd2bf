extends "../stage.gd"
## The overlay is added.


func check_result(subject: Object):
	test.check(subject.get_child(0) is NsDebugOverlay)

extends "../stage.gd"
## The character goes back to the place that it marked.


func check_result(subject: Object):
	var marked: Vector3 = subject.position
	subject.mark()
	subject.teleport(Vector3(10, 0, 0))
	await test.ticks(2)
	subject.go_back()
	test.check_near(subject.position, marked, 0.001)

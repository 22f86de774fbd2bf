extends "../stage.gd"
## The player sits at the wheel of the new car.


func check_result(subject: Object):
	var seat := NsSeat.of(subject.player)
	test.check(seat is NsDriverSeat and seat.is_reading_input())

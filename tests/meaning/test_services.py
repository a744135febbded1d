import pytest

from sayline_schemas.acts import parse_acts
from tests.meaning.services import errors

# A line names a service and a turn, and `&` continues the turn. Each text under it is right (+),
# or starts with the kind of error that it has.
CASES = """
Banks_1 confirm(account_type=savings;amount=$40;recipient_account_name=Kit;
& recipient_account_type=checking)
+ Send $40 from your savings account to Kit's checking account, is that right?
+ The account type is savings. The amount is $40. The recipient account name is Kit.
& The recipient account type is checking. Is that right?
swapped Send $40 from your checking account to Kit's savings account?
swapped Send $40 from Kit's checking account to your savings account?
missing Send $40 from your savings account to Kit?
missing Send $400 from your savings account to Kit's checking account?
missing You send $40 from your savings account to Kit's checking account.
invented I have sent $40 from your savings account to Kit's checking account. Is that right?
Banks_1 confirm(account_type=savings;recipient_account_type=savings)
+ From your savings account to their savings account?
missing From your savings account?
Banks_1 offer(account_type=savings;balance="$1,200.50")
+ You have $1,200.50 in savings.
coloured You have about $1,200.50 in savings.
invented You have $1,200.50 in savings. Would you like to make a transfer?
invented You have $1,200.50 in savings and checking.
Buses_1 confirm(from_location=York;to_location=New York;travelers=2)
+ Two tickets to New York from York, correct?
+ The from location is York. The to location is New York. The travelers is 2. Is that right?
swapped 2 tickets from New York to York, correct?
swapped 2 buses from York to New York, correct?
unclear York, New York, 2 tickets, correct?
flipped 2 tickets, not from York, to New York, correct?
invented 2 tickets from York to New York tomorrow, correct?
invented 2 tickets from York to New York, with a change in Leeds, correct?
Buses_1 offer(leaving_time=7 am;fare=$20;transfers=0)|inform_count(count=3)
+ I found 3 buses. One bus is direct, leaves at 7 am and costs $20.
swapped I found 0 buses. One leaves at 7 am for $20, with 3 transfers.
swapped I found 3 buses. A direct one arrives at 7 am and costs $20.
missing I found 3 buses. One leaves at 7 am for $20.
coloured I found 3 buses. A comfortable direct one leaves at 7 am for $20.
Buses_1 request(from_location;leaving_date)
+ Where are you leaving from, and on which day?
+ What is the from location? What is the leaving date?
missing Where are you going, and on which day?
missing Where are you leaving from, and at what time?
invented Where from, and on which day? How many tickets do you need?
Buses_1 request(leaving_date)|select(leaving_date=March 3rd)
+ Are you leaving March 3rd?
missing You are leaving March 3rd.
Buses_1 notify_success()
+ Your seats are booked.
missing Your seats are not booked.
invented Sorry, I couldn't book that.
invented Your seats are booked. Anything else?
Services_3 notify_failure()|offer(doctor_name="Elm Clinic, M.D.";appointment_time=4 pm)
+ I couldn't book that. There is 4 pm with Elm Clinic, M.D. Would that work?
missing How about 4 pm with Elm Clinic, M.D.?
invented You are booked for 4 pm with Elm Clinic, M.D.
Services_3 inform(phone_number=555-0100;street_address=1 Elm Road;average_rating=4.0)
+ They are rated 4.0. The office is at 1 Elm Road, and the number is 555-0100.
swapped They are rated 4.0. The address is 555-0100, and the number is 1 Elm Road.
coloured They have an excellent 4.0 rating. Call 555-0100 or go to 1 Elm Road.
Services_3 offer_intent(intent=BookAppointment)
+ Shall I book an appointment?
missing Is there anything else?
Flights_1 confirm(departure_date=May 2nd;return_date=May 9th;outbound_departure_time=6 am;
& inbound_departure_time=8 pm)
+ You leave May 2nd at 6 am, and the return flight leaves May 9th at 8 pm. Right?
+ You fly back May 9th at 8 pm. You fly out May 2nd at 6 am. Right?
swapped You leave May 9th at 6 am and return May 2nd at 8 pm. Right?
swapped You leave May 2nd at 8 pm and return May 9th at 6 am. Right?
unclear You fly May 2nd at 6 am and May 9th at 8 pm. Right?
Flights_1 inform(refundable=False;outbound_arrival_time=9 am)
+ It lands at 9 am, and the ticket can't be refunded.
+ The fare is non-refundable. The outbound arrival time is 9 am.
flipped It lands at 9 am and is refundable.
missing It lands at 9 am.
swapped The return flight lands at 9 am. It is not refundable.
swapped It leaves at 9 am and is not refundable.
Flights_1 offer_intent(intent=ReserveOnewayFlight)
+ Shall I book it?
swapped Shall I book the round trip?
RentalCars_1 confirm(pickup_date=tomorrow;dropoff_date=day after tomorrow)
+ You need the car from tomorrow to the day after tomorrow, right?
swapped You return it tomorrow and pick it up the day after tomorrow, right?
RentalCars_1 request(dropoff_date)
+ Until when do you need it?
missing Which day will you pick it up?
RentalCars_1 inform(total_price=$90)
+ That comes to $90.
swapped That is $90 a day.
invented That comes to $90 for 3 days.
"""


def cases(right):
    for line in CASES.strip().replace("\n&", "").splitlines():
        head, rest = line.split(" ", 1)
        if head[0].isupper():
            service, acts = head, parse_acts(rest)
        elif (head == "+") == right:
            yield pytest.param(service, acts, rest, *([] if right else [head]), id=rest)


@pytest.mark.parametrize(("service", "acts", "text"), list(cases(right=True)))
def test_a_right_text_passes(service, acts, text):
    assert errors(service, acts, text) == []


@pytest.mark.parametrize(("service", "acts", "text", "kind"), list(cases(right=False)))
def test_a_wrong_text_is_flagged_with_its_kind_of_error(service, acts, text, kind):
    assert kind in {error.split(":")[0] for error in errors(service, acts, text)}

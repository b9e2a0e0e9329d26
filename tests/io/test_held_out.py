"""A test file in another layout than the training file."""

import pytest

from likemind.errors import InputError
from likemind.io.reading import read, read_test

HOURS = b"user,item,hours\n1,a,2\n2,b,5\n"


def test_its_times_are_put_in_the_unit_of_the_training_data(entries):
    minutes = b"user,item,minutes\n1,b,90\n2,a,30\n"
    assert entries(read_test(minutes, read(HOURS))) == {("1", "b"): 1.5, ("2", "a"): 0.5}
    assert entries(read_test(HOURS, read(minutes))) == {("1", "a"): 120, ("2", "b"): 300}
    seconds = b"user,item,seconds\n1,b,5400\n2,a,1800\n"
    assert entries(read_test(seconds, read(HOURS))) == {("1", "b"): 1.5, ("2", "a"): 0.5}


def test_it_may_have_other_column_names(entries):
    options = {"user_col": "who", "item_col": "what"}
    train = read(b"what,who,hours\nb,1,1\na,2,3\n", **options)
    for test in (HOURS, b"what,Who,hours\na,1,2\nb,2,5\n"):
        assert entries(read_test(test, train, **options)) == {("1", "a"): 2, ("2", "b"): 5}


def test_swapped_columns_are_refused_but_new_users_and_items_are_not(entries):
    with pytest.raises(InputError, match="other way round"):
        read_test(b"b,1,3\na,2,4\n", read(HOURS))
    assert entries(read_test(b"8,x,3\n9,y,4\n", read(HOURS))) == {("8", "x"): 3, ("9", "y"): 4}


def ratings(values):
    return {"user": range(120), "item": ["a", "b"] * 60, "rating": (values * 120)[:120]}


@pytest.mark.parametrize(("ours", "theirs"), [([1, 5], [2, 10]), ([1, 10], [1, 5]), ([1, 5], [0, 0.5, 1])])
def test_ratings_on_another_scale_are_refused(ours, theirs):
    with pytest.raises(InputError, match="Put both on one scale"):
        read_test(ratings(theirs), read(ratings(ours)))


@pytest.mark.parametrize("theirs", [[0.5, 5], [4, 5], [1, 3]])
def test_either_file_may_lack_an_end_of_the_scale(theirs):
    train = read(ratings([1, 5]))
    assert read_test(ratings(theirs), train).scale == train.scale

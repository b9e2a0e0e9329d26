"""Similar items and a context on the command line."""

import json

import pytest

import likemind as lm
from likemind.cli import main
from tests import toy


@pytest.fixture(scope="module")
def recommender():
    return lm.fit(toy.dataset(), "ease")


@pytest.fixture
def run(recommender, tmp_path, capsys):
    recommender.save(tmp_path / "model")

    def command(name, options, status=0):
        with pytest.raises(SystemExit) as exit:
            main([name, str(tmp_path / "model"), "--format", "json", *options.split()])
        printed = capsys.readouterr()
        assert exit.value.code == status, printed.err
        return printed.err if status else json.loads(printed.out)

    return command


def test_similar_gives_the_python_result(run, recommender):
    expected = recommender.similar_items(n=2, by="behavior", exclude="i1", genres="Action")
    assert run("similar", "--all -n 2 --by behavior --exclude i1 --genre Action") == expected.to_dicts()
    assert "not for --user" in run("similar", "--user u1 --by content", status=2)
    assert "one of --item, --all and --user" in run("similar", "--all --item i1", status=2)


def test_a_context_is_for_one_visitor_unless_users_are_named(run, recommender):
    assert run("recommend", "--context i1 i2") == recommender.recommend(context=["i1", "i2"]).to_dicts()
    assert len(run("recommend", "--all --context i1 -n 1")) == len(recommender.data.users)

"""Signing a browser in and out."""


def test_the_form_has_its_own_address_where_there_is_a_token(connect):
    assert 'name="token"' in connect(token="secret").get("/sign-in").raise_for_status().text
    assert connect().get("/sign-in").url.path == "/"


def test_a_refused_token_is_an_alert(connect):
    client = connect(token="secret")
    assert 'role="alert"' not in client.get("/").text
    assert 'role="alert"><b>That is not' in client.post("/sign-in", data={"token": "wrong"}).text


def test_signing_out_closes_the_pages_again(connect):
    client = connect(token="secret")
    assert 'action="/sign-out"' in client.post("/sign-in", data={"token": "secret"}).text
    assert client.post("/sign-out").url.path == "/sign-in"
    assert client.get("/users/1").status_code == 401
    assert "Sign out" not in connect().get("/").text

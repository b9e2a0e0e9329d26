"""The schema behind the API page."""

from urllib.parse import quote


def test_every_request_works_as_the_page_fills_it_in_and_changes_no_real_user(client):
    schema = client.get("/openapi.json").json()
    before = client.get("/api/users/1/history").json()
    bodies = 0
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            if (method, path) == ("post", "/api/refit"):
                continue  # it takes nothing to fill in, and starts a process
            address, query, body = path, {}, None
            for parameter in operation.get("parameters", []):
                value = parameter.get("example", parameter["schema"].get("default"))
                if parameter["in"] == "path":
                    address = address.replace(f"{{{parameter['name']}}}", quote(value, safe=""))
                elif parameter["in"] == "query" and value is not None:
                    query[parameter["name"]] = value
            if "requestBody" in operation:
                body = operation["requestBody"]["content"]["application/json"]["example"]
                bodies += 1
            answer = client.request(method, address, params=query, json=body)
            assert answer.is_success, (method, path, answer.text)
    assert bodies >= 5
    assert client.get("/api/users/1/history").json() == before


def test_the_schema_has_the_token_where_one_is_needed(connect):
    schema = connect(token="secret").get("/openapi.json", headers={"authorization": "Bearer secret"}).json()
    assert schema["components"]["securitySchemes"]["token"]["scheme"] == "bearer"
    assert (schema["security"], schema["paths"]["/health"]["get"]["security"]) == ([{"token": []}], [])
    assert "security" not in connect().get("/openapi.json").json()

openapi: 3.1.0
info: { title: Sample CRM, version: "1" }
paths:
  /contacts/{id}:
    parameters:
      - { name: id, in: path, required: true, schema: { type: string } }
    get:
      operationId: getContact
      summary: Read one contact
    delete:
      operationId: deleteContact
      summary: Delete a contact for good
  /emails:
    post:
      operationId: sendEmail
      summary: Send an email
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [to, subject, text]
              properties:
                to: { type: array, items: { type: string, format: email } }
                subject: { type: string }
                text: { type: string }

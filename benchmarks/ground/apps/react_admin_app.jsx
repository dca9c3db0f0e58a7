// The views of react-admin's tutorial, with their default buttons, paging and row click.
import buildGraphQLProvider from "ra-data-graphql-simple";
import {
  Admin,
  Create,
  DataTable,
  Edit,
  List,
  Resource,
  Show,
  SimpleForm,
  SimpleShowLayout,
  TextField,
  TextInput,
} from "react-admin";
import { createRoot } from "react-dom/client";

const dataProvider = buildGraphQLProvider({ clientOptions: { uri: "/graphql" } });

const PostList = () => (
  <List>
    <DataTable>
      <DataTable.Col source="id" />
      <DataTable.Col source="title" />
      <DataTable.Col source="section" />
    </DataTable>
  </List>
);

const PostShow = () => (
  <Show>
    <SimpleShowLayout>
      <TextField source="title" />
      <TextField source="section" />
      <TextField source="body" />
    </SimpleShowLayout>
  </Show>
);

const PostForm = () => (
  <SimpleForm>
    <TextInput source="title" />
    <TextInput source="section" />
    <TextInput source="body" multiline rows={5} />
  </SimpleForm>
);

const PostEdit = () => (
  <Edit>
    <PostForm />
  </Edit>
);

const PostCreate = () => (
  <Create>
    <PostForm />
  </Create>
);

createRoot(document.getElementById("root")).render(
  <Admin dataProvider={dataProvider} disableTelemetry>
    <Resource name="Post" list={PostList} show={PostShow} edit={PostEdit} create={PostCreate} />
  </Admin>,
);

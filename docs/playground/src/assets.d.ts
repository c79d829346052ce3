/** The build puts a rule file in as its text. */
declare module "*.rules" {
  const text: string;
  export default text;
}
